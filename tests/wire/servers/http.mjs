// Serves the shop over HTTP/1.1 and HTTP/2, and logs each exchange.

import http from "node:http";
import http2 from "node:http2";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { Shop } from "./shop.mjs";
import { acceptWebSockets } from "./websocket.mjs";

const BETWEEN_PIECES_MS = 15;

/** The URL and the version that the client used. A gateway in front says them in headers. */
function asAsked({ headers, socket, url, httpVersion }) {
  const scheme = headers["x-forwarded-proto"] ?? (socket.encrypted ? "https" : "http");
  const version = headers["x-forwarded-version"] ?? `HTTP/${httpVersion}`;
  const origin = `${scheme}://${headers[":authority"] ?? headers.host}`;
  return { url: new URL(url, origin).href, version: version.replace(/([23])\.0$/, "$1") };
}

async function send(request, response, { status, headers, body = "", gzip, pieces = 1, hints, trailers, last }) {
  const bytes = gzip ? gzipSync(body) : Buffer.from(body);
  const session = request.stream?.session;
  if (hints) response.writeEarlyHints(hints);
  if (gzip) response.setHeader("content-encoding", "gzip");
  if (last && !session) response.setHeader("connection", "close");
  if (pieces === 1 && status !== 204 && status !== 304) response.setHeader("content-length", bytes.length);
  response.writeHead(status, headers);

  const pieceLength = Math.ceil(bytes.length / pieces);
  for (let piece = 0; piece < pieces - 1; piece++) {
    response.write(bytes.subarray(piece * pieceLength, (piece + 1) * pieceLength));
    await sleep(BETWEEN_PIECES_MS);
  }
  if (trailers) response.addTrailers(trailers);
  response.end(bytes.subarray((pieces - 1) * pieceLength));
  if (last) session?.close();
}

/** A listener for requests, with a shop of its own. */
export function shopListener(rig) {
  const shop = new Shop();
  return async (request, response) => {
    const { method, headers } = request;
    const { url, version } = asAsked(request);
    const body = await buffer(request);
    const answer = shop.answer(method, new URL(url), headers, body);
    const sent = method === "HEAD" ? "" : answer.body;
    rig.log({ method, url, version, status: answer.status, request: body, response: sent, trailers: answer.trailers });
    await send(request, response, answer);
  };
}

/** Plain HTTP/1.1. */
export function serveHttp1(rig, address = { port: 80 }) {
  const server = http.createServer(shopListener(rig));
  acceptWebSockets(rig, server, "ws");
  return rig.listen(server, address);
}

/** Plain HTTP/2, for clients that know it beforehand. */
export function serveH2c(rig) {
  return rig.listen(http2.createServer(shopListener(rig)), { port: 80 });
}

/** HTTP/2 and HTTP/1.1 over TLS. `options` are those of Node's `createSecureServer`. */
export function serveTls(rig, options = {}, address = { port: 443 }) {
  const { cert, key } = rig.certificate;
  const server = http2.createSecureServer({ cert, key, allowHTTP1: true, ...options }, shopListener(rig));
  acceptWebSockets(rig, server, "wss");
  return rig.listen(server, address);
}

/** HTTP/1.1 for a gateway, on a Unix socket so that no capture has it. Returns the socket's path. */
export async function serveBehindGateway(rig) {
  const path = rig.path("shop.socket");
  await serveHttp1(rig, { path });
  return path;
}
