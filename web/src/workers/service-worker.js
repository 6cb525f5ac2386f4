// Keeps the site for use offline. The builder fills in the list of its files.
// An asset never changes under its name, so it comes from the cache. The page comes from the network if it can.

const ASSETS = ["ASSETS"];
const PAGE_TIMEOUT_MS = 3000;

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));
const page = worker.registration.scope;
const assets = new Set(ASSETS.map((name) => new URL(name, page).href));
const openCache = () => caches.open(`agentlab:${page}`);

/** The page is stored last, so the stored page always has all its assets. */
async function install() {
  const cache = await openCache();
  const stored = new Set((await cache.keys()).map((request) => request.url));
  await cache.addAll([...assets].filter((url) => !stored.has(url)));
  await cache.add(new Request(page, { cache: "no-cache" }));
}

/** This waits until no tab shows an older version, which may still need its assets. */
async function activate() {
  const cache = await openCache();
  const old = (await cache.keys()).filter(({ url }) => url !== page && !assets.has(url));
  await Promise.all(old.map((request) => cache.delete(request)));
  await worker.clients.claim();
}

/** @param {Request} request */
async function fetchPage(request) {
  const stored = await (await openCache()).match(page);
  if (!stored) return fetch(request);
  const signal = AbortSignal.timeout(PAGE_TIMEOUT_MS);
  const fresh = await fetch(page, { cache: "no-cache", signal }).catch(() => null);
  return fresh?.ok && !fresh.redirected ? fresh : stored;
}

/** @param {Request} request */
async function fetchAsset(request) {
  return (await (await openCache()).match(request.url, { ignoreVary: true })) ?? fetch(request);
}

worker.addEventListener("install", (event) => event.waitUntil(install()));
worker.addEventListener("activate", (event) => event.waitUntil(activate()));
worker.addEventListener("fetch", (event) => {
  const [url] = event.request.url.split(/[?#]/);
  if (url === page || url === `${page}index.html`) event.respondWith(fetchPage(event.request));
  else if (url.startsWith(`${page}assets/`)) event.respondWith(fetchAsset(event.request));
});
