// Puts a browser's requests into this process, for the ways that have no tie to a browser of their own.

import { buffer } from "node:stream/consumers";

import { listen } from "./backend.mjs";

/** What a browser puts in a request that `fetch` takes no part in. */
const TRANSPORT_HEADERS = ["connection", "content-length", "host", "proxy-connection"];

/**
 * Starts an HTTP proxy on loopback that has the function `fetch` answer each request.
 *
 * It adds only CORS, which a test in Node does not have. The cookies are left to `fetch`.
 */
export function startRelay(fetch) {
  return listen(async (request, response) => {
    response.setHeader("access-control-allow-origin", request.headers.origin ?? "*");
    response.setHeader("access-control-allow-credentials", "true");
    if (request.method === "OPTIONS") {
      response.setHeader("access-control-allow-methods", request.headers["access-control-request-method"]);
      response.setHeader("access-control-allow-headers", request.headers["access-control-request-headers"] ?? "");
      response.writeHead(204).end();
      return;
    }

    const headers = Object.entries(request.headers).filter(([name]) => !TRANSPORT_HEADERS.includes(name));
    try {
      const body = request.method === "GET" ? undefined : await buffer(request);
      const answer = await fetch(request.url, { method: request.method, headers, body, redirect: "manual" });
      const answerHeaders = [...answer.headers].filter(([name]) => name !== "set-cookie");
      response.writeHead(answer.status, Object.fromEntries(answerHeaders));
      response.end(Buffer.from(await answer.arrayBuffer()));
    } catch {
      // That is how the browser sees a network error.
      response.destroy();
    }
  });
}
