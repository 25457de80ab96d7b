// A WebSocket that greets and then echoes, with permessage-deflate, and logs each message.

import { Duplex } from "node:stream";
import { library } from "../programs.mjs";
import { sha256 } from "../rig.mjs";

const { WebSocketServer } = library("ws");

function talk(webSocket, messages) {
  /** Sends a message as one frame or several. */
  function send(fragments, binary) {
    messages.push({ from: "server", sha256: sha256(Buffer.concat(fragments)) });
    for (const fragment of fragments) webSocket.send(fragment, { binary, fin: fragment === fragments.at(-1) });
  }

  webSocket.on("message", (data, binary) => {
    messages.push({ from: "client", sha256: sha256(data) });
    send([data], binary);
  });
  webSocket.ping("there?");
  send([Buffer.from('{"type":"welcome",'), Buffer.from('"shop":"books"}')], false);
}

/** Lets `ws`, which knows only HTTP/1.1, answer on a stream of HTTP/2: its first write becomes the headers. */
function asUpgradedSocket(stream) {
  const socket = new Duplex({
    read() {},
    write(bytes, _encoding, done) {
      if (stream.headersSent) return stream.write(bytes, done);
      const [, extensions] = String(bytes).match(/^Sec-WebSocket-Extensions: (.*)/m);
      stream.respond({ ":status": 200, "sec-websocket-extensions": extensions });
      done();
    },
    final: (done) => stream.end(done),
  });
  stream.on("data", (bytes) => socket.push(bytes));
  stream.on("end", () => socket.push(null));
  return socket;
}

/** Has `server` accept WebSockets, by an upgrade or by the CONNECT of RFC 8441. */
export function acceptWebSockets(rig, server, scheme) {
  const webSockets = new WebSocketServer({ noServer: true, perMessageDeflate: { threshold: 0 } });

  server.on("upgrade", (request, socket, head) => {
    const url = `${scheme}://${request.headers.host}${request.url}`;
    const { messages } = rig.log({ method: "GET", url, version: "HTTP/1.1", status: 101, messages: [] });
    webSockets.handleUpgrade(request, socket, head, (webSocket) => talk(webSocket, messages));
  });

  server.on("connect", ({ authority, url: path, headers, stream }) => {
    const url = `${scheme}://${authority}${path}`;
    const { messages } = rig.log({ method: "CONNECT", url, version: "HTTP/2", status: 200, messages: [] });
    const unusedKey = Buffer.alloc(16).toString("base64");
    const upgrade = { method: "GET", headers: { ...headers, upgrade: "websocket", "sec-websocket-key": unusedKey } };
    webSockets.handleUpgrade(upgrade, asUpgradedSocket(stream), Buffer.alloc(0), (webSocket) =>
      talk(webSocket, messages),
    );
  });
}
