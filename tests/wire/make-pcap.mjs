// Writes a large capture of TLS 1.3 for the benchmark, and its key log as OUT.keys. Prints the number of requests.
// Usage: node make-pcap.mjs OUT MIB

import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import http2 from "node:http2";
import os from "node:os";
import path from "node:path";
import { Duplex } from "node:stream";
import tls from "node:tls";
import { makeCertificate } from "./certificate.mjs";
import { PcapFile, TcpConnection } from "./packets.mjs";

const OPEN_CONNECTIONS = 8;
const REQUESTS_PER_CONNECTION = 30;
const STREAMS_AT_ONCE = 3;
const HEADERS = {
  accept: "application/json",
  "user-agent": "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/156.0.0.0 Safari/537.36",
  cookie: "session=PLANTED-cookie-7c1f4e9ab2d85360; theme=dark",
};

const ROW_BYTES = 64;
const ROWS = Array.from({ length: 1_000_000 / ROW_BYTES }, (_, id) =>
  JSON.stringify({ id, title: `Book ${id}`, price: id % 40, inStock: id % 3 > 0 }).padEnd(ROW_BYTES - 1),
);

/** One request in 200 is for up to 1 MB, and the others for 1 to 20 kB. One in seven is a POST. */
function planRequest(number) {
  const fraction = (Math.imul(number + 1, 0x9e3779b1) >>> 0) / 2 ** 32;
  const bytes = number % 200 === 199 ? 100_000 + fraction * 900_000 : 1000 + fraction * 19_000;
  const target = `/api/shelves/${number}/books?limit=${Math.floor(bytes / ROW_BYTES)}`;
  if (number % 7 > 0) return { method: "GET", target, headers: HEADERS };
  const headers = { ...HEADERS, "content-type": "application/json" };
  return { method: "POST", target, headers, body: JSON.stringify({ inStock: true, page: number }) };
}

function answer(request, response) {
  const limit = Number(request.url.split("limit=")[1]);
  const body = `[${ROWS.slice(0, limit)}]`;
  request.resume().on("end", () => {
    response.writeHead(200, { "content-type": "application/json", "content-length": body.length });
    response.end(body);
  });
}

/** The client's and the server's end of a connection in memory, whose bytes also go to `tcp`. */
function connectedPair(tcp) {
  const ends = [tcp.client, tcp.server].map(
    (from, index) =>
      new Duplex({
        read() {},
        writev(writes, done) {
          const bytes = Buffer.concat(writes.map(({ chunk }) => chunk));
          tcp.send(from, bytes);
          setImmediate(() => {
            ends[1 - index].push(bytes);
            done();
          });
        },
        final(done) {
          ends[1 - index].push(null);
          done();
        },
      }),
  );
  return ends;
}

async function overHttp1(socket, requests) {
  const agent = new http.Agent({ keepAlive: true, maxSockets: 1 });
  agent.createConnection = () => socket;
  for (const { method, target, headers, body } of requests) {
    const request = http.request({
      agent,
      host: "shop.test",
      port: 443,
      defaultPort: 443,
      method,
      path: target,
      headers,
    });
    const [response] = await once(request.end(body), "response");
    await once(response.resume(), "end");
  }
  socket.end();
}

async function overHttp2(socket, requests) {
  const session = http2.connect("https://shop.test", { createConnection: () => socket });
  async function takeRequests() {
    for (const { method, target, headers, body } of requests) {
      const stream = session.request({ ":method": method, ":path": target, ...headers });
      await once(stream.end(body).resume(), "end");
    }
  }
  await Promise.all(Array.from({ length: STREAMS_AT_ONCE }, takeRequests));
  session.close();
}

const [out, mebibytes] = process.argv.slice(2);
assert(Number(mebibytes) > 0, "usage: node make-pcap.mjs OUT MIB");

const folder = fs.mkdtempSync(path.join(os.tmpdir(), "afterwire-wire-"));
const { cert, key } = makeCertificate(folder, "shop.test");
fs.rmSync(folder, { recursive: true });

const server = http2.createSecureServer({ cert, key, allowHTTP1: true, ciphers: "TLS_AES_128_GCM_SHA256" }, answer);
const pcap = new PcapFile(out);
const keyLines = [];
const isFull = () => pcap.size >= Number(mebibytes) * 2 ** 20;
let connectionCount = 0;
let requestCount = 0;

function* requestsOfOneConnection() {
  for (let made = 0; made < REQUESTS_PER_CONNECTION; made++) {
    yield planRequest(requestCount++);
    if (isFull()) return;
  }
}

async function connectUntilFull() {
  while (!isFull()) {
    const number = connectionCount++;
    const [protocol, makeRequests] = number % 2 ? ["h2", overHttp2] : ["http/1.1", overHttp1];
    const tcp = new TcpConnection(pcap, number);
    const [clientEnd, serverEnd] = connectedPair(tcp);
    server.emit("connection", serverEnd);

    const socket = tls.connect({ socket: clientEnd, servername: "shop.test", ca: cert, ALPNProtocols: [protocol] });
    socket.on("keylog", (line) => keyLines.push(line));
    await once(socket, "secureConnect");
    const closed = once(socket, "close");
    await makeRequests(socket, requestsOfOneConnection());
    await closed;
    tcp.close();
  }
}

await Promise.all(Array.from({ length: OPEN_CONNECTIONS }, connectUntilFull));
pcap.close();
fs.writeFileSync(`${out}.keys`, Buffer.concat(keyLines));
console.log(requestCount);
