// The page's end of the worker that runs Python. A worker that hangs or crashes is replaced.
import { download } from "./dom.js";

/** @import { Block, Job, Outcome, Report, Request, Site } from "./types" */

/** How long after its time limit Python has to stop the learner's code by itself. */
const GRACE_SECONDS = 4;

export class Python {
  /** @type {Worker | undefined} */
  #worker;
  #isReady = false;
  /** @type {{onBlock: (block: Block) => void, end: (outcome: Outcome) => void} | undefined} */
  #job;
  #timer = 0;
  #lateAt = "";
  #step = 0;
  #lease = "";
  #queue = Promise.resolve();
  #onLoaded = () => {};
  /** @type {Promise<void>} */
  loaded = new Promise((resolve) => {
    this.#onLoaded = resolve;
  });

  /**
   * @param {Site} site
   * @param {{
   *   onProgress: (share: number, text: string) => void,
   *   onReady: () => void,
   *   onFailure: (message: string) => void,
   * }} listeners
   */
  constructor(site, listeners) {
    this.site = site;
    this.listeners = listeners;
  }

  /** Loads Python and what the step's checks need, while the learner reads. @param {number} step */
  prepare(step) {
    this.#step = step;
    if (this.#worker) this.#send({ type: "prepare", step });
    else this.#start();
  }

  /** It begins once the jobs before it have ended. @param {Job} job @param {(block: Block) => void} onBlock */
  run(job, onBlock) {
    const lease = URL.createObjectURL(new Blob(["1"]));
    this.#lease = lease;
    /** @param {(outcome: Outcome) => void} end */
    const begin = (end) => {
      if (!this.#worker) this.#start();
      this.#lateAt = "";
      this.#job = { onBlock, end };
      this.#send({ ...job, lease });
    };
    const outcome = this.#queue.then(() => new Promise(begin));
    this.#queue = outcome.then(() => URL.revokeObjectURL(lease));
    return outcome;
  }

  /** A busy worker reads no messages. So between scenarios, it tries whether it can still read its lease. */
  cancel() {
    URL.revokeObjectURL(this.#lease);
  }

  #start() {
    this.#worker?.terminate();
    this.#isReady = false;
    this.#worker = new Worker(`${this.site.app}workers/python-worker.js`, { type: "module" });
    this.#worker.onmessage = ({ data }) => this.#receive(data);
    this.#worker.onerror = ({ message }) => this.#receive({ type: "broken", message: message ?? "" });
    this.#send({ type: "start", site: this.site, base: location.href });
    this.#send({ type: "prepare", step: this.#step });
  }

  /** @param {string} reason */
  #restart(reason) {
    this.#fail(reason);
    this.#start();
  }

  /** @param {string} reason */
  #fail(reason) {
    this.#job?.onBlock({ kind: "paragraph", label: ["✗", "red"], spans: [[reason, ""]], indent: 0 });
    if (this.#lateAt) {
      this.#job?.onBlock({ kind: "paragraph", label: ["at", "dim"], spans: [[this.#lateAt, ""]], indent: 2 });
    }
    this.#end({ status: -1, changed: {} });
  }

  /** @param {Outcome} outcome */
  #end(outcome) {
    clearTimeout(this.#timer);
    this.#job?.end(outcome);
    this.#job = undefined;
  }

  /** @param {Request} request */
  #send(request) {
    this.#worker?.postMessage(request);
  }

  /** @param {Report} report */
  #receive(report) {
    switch (report.type) {
      case "progress":
        return this.listeners.onProgress(report.share, report.text);
      case "ready":
        this.#isReady = true;
        this.#onLoaded();
        return this.listeners.onReady();
      case "block":
        return this.#job?.onBlock(report.block);
      case "timer":
        return this.#watch(report.seconds);
      case "late":
        this.#lateAt = report.where;
        return;
      case "download":
        return download(
          report.name,
          Uint8Array.from(atob(report.base64), (character) => character.charCodeAt(0)),
        );
      case "done":
        return this.#end(report.outcome);
      case "broken":
        return this.#recover(report.message);
    }
  }

  /** @param {number} seconds */
  #watch(seconds) {
    clearTimeout(this.#timer);
    if (!seconds) return;
    const reason = "Your code did not end, and was stopped. Is there an endless loop, or a huge computation?";
    this.#timer = setTimeout(() => this.#restart(reason), (seconds + GRACE_SECONDS) * 1000);
  }

  /** @param {string} message */
  #recover(message) {
    if (this.#isReady && this.#job) {
      return this.#restart(`Python crashed, and was started again. Your work is safe. (${message})`);
    }
    this.#worker?.terminate();
    this.#worker = undefined;
    this.#fail("Python could not be loaded. Check your connection, and try again.");
    this.listeners.onFailure(message);
  }
}
