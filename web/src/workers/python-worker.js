// Runs the lab under Pyodide, off the page's thread. grader/browser/ does the work.

/** @import { Report, Request, Site } from "../types" */
/** @typedef {{prepare: (step: number) => void, run: (command: string, files: string) => void, pack: (files: string) => void}} Lab */

const SIGALRM = 14;
const RING_AGAIN_MS = 100;
const READ_LEASE_MS = 150;
const LAB = "/home/learner/agent-lab";
const DOWNLOAD_SHARE = 0.6; // of the progress bar
// The learner's code can reach whatever this worker can, so the usual ways to the network and to storage go.
const REMOVED =
  "fetch XMLHttpRequest WebSocket WebSocketStream WebTransport EventSource Worker caches indexedDB";

/** @param {Report} report */
const tell = (report) => postMessage(report);

// Pyodide asks this object for a signal many times a millisecond. A shared buffer would do the same,
// but needs headers that a plain file server does not send.
const alarm = {
  time: Infinity,
  asked: 0,
  get 0() {
    if (++this.asked % 64 || performance.now() < this.time) return 0;
    this.time = performance.now() + RING_AGAIN_MS;
    return SIGALRM;
  },
  set 0(_) {},
};

/** @param {number} seconds 0 turns it off */
function setAlarm(seconds) {
  alarm.time = seconds ? performance.now() + seconds * 1000 : Infinity;
  tell({ type: "timer", seconds });
}

const lease = { address: "", readAt: 0, Request: XMLHttpRequest };

function isCancelled() {
  if (performance.now() - lease.readAt < READ_LEASE_MS) return false;
  try {
    const request = new lease.Request();
    request.open("GET", lease.address, false);
    request.send();
  } catch {
    return true;
  }
  lease.readAt = performance.now();
  return false;
}

/** A `fetch` that counts the bytes, and unpacks the files of one folder. It sets the type that WebAssembly needs.
 * @param {string} packedIn @param {number} total */
function fetchWithProgress(packedIn, total) {
  const realFetch = fetch;
  let [loaded, shown] = [0, ""];
  /** @type {Transformer<Uint8Array<ArrayBuffer>, BufferSource>} */
  const counter = {
    transform(chunk, stream) {
      stream.enqueue(chunk);
      loaded += chunk.length;
      const text = `Loading Python: ${(loaded / 1e6).toFixed(0)} of ${(total / 1e6).toFixed(0)} MB`;
      if (text !== shown) tell({ type: "progress", share: (DOWNLOAD_SHARE * loaded) / total, text });
      shown = text;
    },
    flush() {
      if (loaded >= total) tell({ type: "progress", share: DOWNLOAD_SHARE, text: "Starting Python" });
    },
  };
  return async (/** @type {RequestInfo | URL} */ url) => {
    try {
      const isPacked = `${url}`.startsWith(packedIn);
      const response = await realFetch(isPacked ? `${url}.packed` : url);
      if (!response.ok) throw new Error(`${response.url}: status ${response.status}`);
      const bytes = response.body?.pipeThrough(new TransformStream(counter));
      const content = new Response(isPacked ? bytes?.pipeThrough(new DecompressionStream("gzip")) : bytes);
      return new Response(await content.arrayBuffer(), { headers: { "content-type": "application/wasm" } });
    } catch (error) {
      tell({ type: "broken", message: `${error}` }); // Pyodide would only log it, and wait for ever
      throw error;
    }
  };
}

/** @param {Site} site @param {string} base @returns {Promise<Lab>} */
async function start(site, base) {
  const python = new URL(site.python, base).href;
  const counted = Object.entries(site.sizes).filter(([name]) => !/\.js$|course\.json$/.test(name));
  self.fetch = fetchWithProgress(
    python,
    counted.reduce((sum, [, size]) => sum + size, 0),
  );
  const archives = [
    `${python}libraries.zip`,
    `${python}native.zip`,
    new URL(`${site.course}handout.zip`, base),
  ];
  const downloads = Promise.all(archives.map(async (url) => (await fetch(url)).arrayBuffer()));

  /** @type {[typeof import("pyodide"), {default: undefined}]} */
  const [{ loadPyodide }, engine] = await Promise.all([
    import(`${python}pyodide.js`),
    import(`${python}pyodide.asm.js`),
  ]);
  const pyodide = await loadPyodide({
    indexURL: python,
    stdLibURL: `${python}stdlib.zip`,
    createPyodideModule: engine.default,
    env: { HOME: LAB, PYTHONPATH: "/lib/libraries.zip:/lib/native" },
    enableRunUntilComplete: false,
  });
  const [libraries, native, handout] = await downloads;
  for (let owner = self; owner; owner = Object.getPrototypeOf(owner)) {
    for (const name of REMOVED.split(" ")) Reflect.deleteProperty(owner, name);
  }

  tell({ type: "progress", share: 0.75, text: "Loading the lab" });
  pyodide.FS.writeFile("/lib/libraries.zip", new Uint8Array(libraries), { canOwn: true });
  pyodide.unpackArchive(native, "zip", { extractDir: "/lib/native" });
  pyodide.unpackArchive(handout, "zip", { extractDir: LAB });
  pyodide.runPython("import sys; sys.path_importer_cache.clear()");
  pyodide.setInterruptBuffer(/** @type {Int32Array} */ (/** @type {unknown} */ (alarm)));
  const lab = pyodide.pyimport("grader.browser.lab").Lab({
    tell: (/** @type {string} */ report) => tell(JSON.parse(report)),
    is_cancelled: isCancelled,
    set_alarm: setAlarm,
  });
  tell({ type: "progress", share: 0.85, text: "Loading the checks" });
  return lab;
}

/** @type {Lab} */
let lab;

/** @param {Request} request */
async function serve(request) {
  if (request.type === "start") {
    lab = await start(request.site, request.base);
    return;
  }
  if (request.type === "prepare") {
    lab.prepare(request.step);
    return tell({ type: "ready" });
  }
  lease.address = request.lease;
  if (request.type === "run") lab.run(request.command, JSON.stringify(request.files));
  else lab.pack(JSON.stringify(request.files));
}

let queue = Promise.resolve();
addEventListener("message", ({ data }) => {
  queue = queue
    .then(() => serve(data))
    .catch((error) => {
      console.error(error); // with its traceback
      tell({ type: "broken", message: `${error}`.match(/^\w+Error.*/gm)?.at(-1) ?? `${error}` });
    });
});
