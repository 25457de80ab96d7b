// Serves the sites of all visits on loopback, over http and https, and says how a client is to reach them.
//
// The hosts are made up and never looked up: each client gets `hosts`, and resolves no name that is not in it.

import { execFileSync } from "node:child_process";
import { createHash, X509Certificate } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import https from "node:https";
import net from "node:net";
import tls from "node:tls";

/** RFC 6455 has a server hash this with the client's key. */
const WEBSOCKET_GUID = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";

/** Makes a certificate for `hosts` that signs itself. Its `file` has the key too. */
function makeCertificate(folder, name, hosts) {
  const names = `subjectAltName=${hosts.map((host) => `DNS:${host}`).join(",")}`;
  const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-keyout", "-"];
  const pem = execFileSync("openssl", ["req", "-x509", ...key, "-subj", `/CN=${name}`, "-addext", names], { stdio: "pipe" });
  return { key: pem, cert: pem, file: folder.write(`${name}.pem`, pem) };
}

function keyHash(file) {
  const key = new X509Certificate(fs.readFileSync(file)).publicKey.export({ type: "spki", format: "der" });
  return createHash("sha256").update(key).digest("base64");
}

function acceptWebSocket(request, socket) {
  const accept = createHash("sha1").update(`${request.headers["sec-websocket-key"]}${WEBSOCKET_GUID}`).digest("base64");
  socket.write(`HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: ${accept}\r\n\r\n`);
  // All that a page sends is the frame that closes it.
  socket.on("data", () => socket.end(Buffer.from([0x88, 0x02, 0x03, 0xe8])));
}

async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

/** Serves until the test `t` ends. Returns the `hosts`, the file of the `certificate`, and the `flags` for Chromium. */
export async function serve(t, folder, visits) {
  const routes = Object.assign({}, ...visits.map((visit) => visit.routes));
  const names = [...new Set(Object.keys(routes).map((url) => new URL(url).hostname))];
  const trusted = makeCertificate(folder, "trusted", names);
  const untrusted = tls.createSecureContext(makeCertificate(folder, "untrusted", names));
  // By the client's port. Only the TCP socket beneath a TLS one can be reset.
  const connections = new Map();

  async function respond(request, response) {
    const { encrypted, remotePort } = request.socket;
    const route = routes[`${encrypted ? "https" : "http"}://${request.headers.host}${request.url}`] ?? { status: 404 };
    const { status, headers, body = "", hangUp } = typeof route === "function" ? await route(request) : route;
    if (hangUp === "reset") connections.get(`${request.socket.localPort} ${remotePort}`).resetAndDestroy();
    else if (hangUp === "close") request.socket.end();
    else response.writeHead(status, { ...headers, ...(status !== 204 && { "content-length": Buffer.byteLength(body) }) }).end(body);
  }

  const SNICallback = (name, choose) => choose(null, name.startsWith("untrusted.") ? untrusted : undefined);
  const servers = [http.createServer(respond), https.createServer({ ...trusted, SNICallback }, respond)];
  for (const server of servers) {
    server.keepAliveTimeout = 0;
    server.on("upgrade", (request, socket) => acceptWebSocket(request, socket.on("error", () => {})));
    server.on("connection", (socket) => connections.set(`${socket.localPort} ${socket.remotePort}`, socket));
    t.after(() => server.close());
  }
  t.after(() => {
    for (const socket of connections.values()) socket.destroy();
  });
  const [plainPort, tlsPort] = await Promise.all(servers.map(listen));

  // The local port of an open connection refuses others, and no other program can begin to listen there meanwhile.
  const holder = net.connect({ port: plainPort, host: "127.0.0.1", localAddress: "127.0.0.1" });
  await once(holder.on("error", () => {}), "connect");
  t.after(() => holder.destroy());

  // A pattern of `host:port` with the port on loopback that stands for it, or null for no address. The first match counts.
  const hosts = [
    ["missing.*", null],
    ["refused.*", holder.localPort],
    ["*.test:80", plainPort],
    ["*.test:443", tlsPort],
    ["app.shop*.co.uk:443", tlsPort],
    ["*", null],
  ];
  const rules = hosts.map(([pattern, port]) => `MAP ${pattern} ${port ? `127.0.0.1:${port}` : "~NOTFOUND"}`);
  const flags = [
    `--host-resolver-rules=${rules.join(",")},EXCLUDE 127.0.0.1`,
    `--ignore-certificate-errors-spki-list=${keyHash(trusted.file)}`,
    // Otherwise the page of an error tries again by itself.
    "--disable-auto-reload",
  ];
  return { hosts, certificate: trusted.file, flags };
}
