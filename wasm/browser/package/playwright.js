// A stand-in as the route of a Playwright page or context.
//
// Invariant: no redirect is ever given to the browser. Playwright shows a route only the first request of a chain, and
// sends the others to the network.
import { followRedirects, MAX_REDIRECTS, NetworkError, nextRequest, validHeaders, withCookies } from "./redirects.js";

const EVERY_URL = /./;

/** By frame: how many redirects its present navigation has gone through. */
const redirectCounts = new WeakMap();

/** Has `client` answer the requests of `target` whose URL matches. */
export async function routeTo(client, target, url = EVERY_URL) {
  const context = target.context?.() ?? target;
  await target.route(url, async (route) => {
    try {
      await route.fulfill(await answer(client, context, route.request()));
    } catch (error) {
      if (isOfClosedPage(error)) return;
      await route.abort(error instanceof NetworkError ? "connectionreset" : "failed");
      if (!(error instanceof NetworkError)) throw error;
    }
  });
  // A route does not see a WebSocket, which would reach the real server.
  await target.routeWebSocket?.(url, (socket) => playBack(client, context, socket));
}

/** Sends a WebSocket its recorded messages. Playwright can refuse no handshake, so it closes one that was not recorded. */
async function playBack(client, context, socket) {
  const url = new URL(socket.url().replace(/^ws/, "http"));
  const handshake = { method: "GET", url, headers: {}, connection: "web_socket" };
  // Playwright opens the page's socket when this function returns, so no message can come before that.
  const reply = await withCookies(handshake, context)
    .then(client.send)
    .catch((error) => {
      if (!(error instanceof NetworkError || isOfClosedPage(error))) throw error;
    });
  if (!reply?.stream) return socket.close({ code: 1011, reason: "the stand-in has refused this WebSocket" });

  let position;
  const tellOfWrites = () => play(client.resume(position));
  function play(playback) {
    position = playback.position;
    for (const message of playback.messages) socket.send(typeof message === "string" ? message : Buffer.from(message));
    if (playback.closes) close({ code: 1000 });
  }
  function close(how) {
    client.writeListeners.delete(tellOfWrites);
    socket.close(how);
  }
  client.writeListeners.add(tellOfWrites);
  socket.onMessage((message) => play(client.resume(position, Buffer.from(message))));
  socket.onClose((code, reason) => close({ code, reason }));
  play(reply.stream);
}

/** A test may close its page at any time, as while an answer is delayed. */
function isOfClosedPage(error) {
  return /has been closed/.test(error.message);
}

/** What to fulfil a request of the browser with. */
async function answer(client, context, caught) {
  const first = {
    method: caught.method(),
    url: new URL(caught.url()),
    headers: await caught.allHeaders(),
    body: caught.postDataBuffer() ?? undefined,
  };
  const send = (request) => client.send(request);
  // A page must end up under its own URL, so the browser goes on by itself where it can.
  const stopsAt = (next) => caught.isNavigationRequest() && next.method === "GET";

  let last = { request: first, reply: await send(first) };
  if (nextRequest(first, last.reply)) {
    // Each cookie belongs to the URL that set it, so they go into the browser's jar directly.
    last = await followRedirects(last, { send, jar: context, stopsAt });
    last.reply.headers = last.reply.headers.filter(([name]) => name !== "set-cookie");
  }
  const next = nextRequest(last.request, last.reply);
  if (caught.isNavigationRequest()) countRedirect(caught.frame(), next);
  return next ? pageThatGoesTo(next.url) : fulfilment(last.reply, first.headers.origin);
}

/** Ends a loop of redirects, as a browser would. */
function countRedirect(frame, next) {
  const count = next ? (redirectCounts.get(frame) ?? 0) + 1 : 0;
  redirectCounts.set(frame, count > MAX_REDIRECTS ? 0 : count);
  if (count > MAX_REDIRECTS) throw new NetworkError("there are too many redirects");
}

/** Takes the place of a redirect. It leaves no entry in the history, and `page.goto` waits for the page after it. */
function pageThatGoesTo(url) {
  const target = JSON.stringify(url.href).replaceAll("<", "\\u003c");
  const fragment = url.hash ? "" : " + location.hash";
  const attribute = url.href.replaceAll("&", "&amp;").replaceAll('"', "&quot;");
  const body = `<script>location.replace(${target}${fragment})</script>
    <noscript><meta http-equiv="refresh" content="0; url=${attribute}"></noscript>`;
  return { status: 200, headers: { "content-type": "text/html", "cache-control": "no-store" }, body };
}

/** `pageOrigin` is the request's Origin header, if it has one. */
function fulfilment(reply, pageOrigin) {
  const values = new Map();
  for (const [name, value] of validHeaders(reply)) {
    values.set(name, [...(values.get(name) ?? []), value]);
  }
  // Playwright allows the page's origin by itself, but a page also reads headers such as X-Total-Count.
  if (pageOrigin) values.set("access-control-expose-headers", [...values.keys()]);
  const joined = [...values].map(([name, all]) => [name, all.join(name === "set-cookie" ? "\n" : ", ")]);
  return { status: reply.status, headers: Object.fromEntries(joined), body: Buffer.from(reply.body) };
}
