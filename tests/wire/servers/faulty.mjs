// Servers that fail, each in its own way and on its own port.

import net from "node:net";
import tls from "node:tls";
import { makeCertificate } from "../certificate.mjs";

export const FAULTY = {
  unresolved: "http://unknown.test/",
  refused: "http://shop.test:8001/refused",
  reset: "http://shop.test:8002/reset",
  empty: "http://shop.test:8003/empty",
  untrusted: "https://untrusted.test:8443/",
};

function resetInMidResponse(socket) {
  socket.write("HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nContent-Length: 1000\r\n\r\nThe first part");
  setTimeout(() => socket.resetAndDestroy(), 200);
}

/** A server that calls `react` with each socket that has sent something. */
function reactingServer(react) {
  return net.createServer((socket) => socket.once("data", () => react(socket)));
}

export async function serveFaults(rig) {
  const at = (url) => ({ port: Number(new URL(url).port) });
  const { cert, key } = makeCertificate(rig.folder, "untrusted.test");
  const closeSilently = (socket) => socket.end();
  await rig.listen(reactingServer(resetInMidResponse), at(FAULTY.reset));
  await rig.listen(reactingServer(closeSilently), at(FAULTY.empty));
  await rig.listen(tls.createServer({ cert, key }), at(FAULTY.untrusted));
}

/** The start of SMTP, in which the server speaks first. */
export function serveMail(rig) {
  const server = net.createServer((socket) => {
    socket.write("220 mail.test ESMTP\r\n");
    socket.once("data", () => socket.end("535 5.7.8 Authentication failed\r\n"));
  });
  return rig.listen(server, { port: 25 });
}
