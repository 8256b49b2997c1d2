// Keeps the site in the browser, so that it opens with no network. scripts/site.py fills in the names between @ signs.

const keeper = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));
// Other sites may share this origin, and its caches.
const SCOPE = keeper.registration.scope;
const APP = `${SCOPE}@app@/`;
// The worker fills this one, once it has needed Python.
const PYTHON = `${SCOPE}@python@/`;

async function keepTheApp() {
  const cache = await caches.open(APP);
  const files = "@files@".split(" ").map((name) => APP + name);
  await cache.addAll([new Request(SCOPE, { cache: "reload" }), ...files]);
  await keeper.skipWaiting();
}

async function dropOlderApps() {
  const isOwn = (/** @type {string} */ name) => new URL("..", name).href === SCOPE;
  const older = (await caches.keys()).filter(
    (name) => name.startsWith(SCOPE) && isOwn(name) && name !== APP && name !== PYTHON,
  );
  await Promise.all(older.map((name) => caches.delete(name)));
  await keeper.clients.claim();
}

/**
 * The page itself is asked for anew, since it names the newest app. All else never changes under its name.
 * @param {Request} request
 */
async function answer(request) {
  if (request.mode !== "navigate") return (await caches.match(request)) ?? fetch(request);
  try {
    return await fetch(request);
  } catch {
    return (await caches.match(SCOPE, { cacheName: APP })) ?? Response.error();
  }
}

keeper.addEventListener("install", (event) => {
  event.waitUntil(keepTheApp());
});
keeper.addEventListener("activate", (event) => {
  event.waitUntil(dropOlderApps());
});
keeper.addEventListener("fetch", (event) => {
  if (event.request.url.startsWith(SCOPE)) event.respondWith(answer(event.request));
});
