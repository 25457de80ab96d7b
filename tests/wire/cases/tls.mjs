// Captures of each cipher suite and each kind of handshake.

import fs from "node:fs";
import { curl, SHORT_VISIT } from "../clients/curl.mjs";
import { requestText, sClient } from "../clients/raw.mjs";
import { run } from "../programs.mjs";
import { serveTls } from "../servers/http.mjs";
import { serveEarlyData } from "../servers/s_server.mjs";

const ORIGIN = "https://shop.test";

/** Steps for s_client: a request, and a word of its response. */
const GET_ME = [requestText("GET", "/api/me"), '"ada"'];
const GET_FIRST_BOOK = [requestText("GET", "/api/books/1"), "Frankenstein"];
const GET_SECOND_BOOK = [requestText("GET", "/api/books/2"), "Flatland"];

function curlVisit(serverOptions, options) {
  return async (rig) => {
    await serveTls(rig, serverOptions);
    await rig.tcpdump();
    await curl(rig, ORIGIN, SHORT_VISIT, { options });
  };
}

function tls12(suite, version) {
  return curlVisit({ ciphers: suite }, ["--tls-max", "1.2", "--ciphers", suite, version]);
}

function tls13(suite, version) {
  return curlVisit({ ciphers: suite }, ["--tlsv1.3", "--tls13-ciphers", suite, version]);
}

/** Gets a ticket on one connection, and sends a request as early data on the next. Returns the options that do that. */
async function sendEarlyData(rig) {
  const [request, answer] = GET_FIRST_BOOK;
  fs.writeFileSync(rig.path("early"), request);
  const early = ["-sess_in", rig.path("session"), "-early_data", rig.path("early")];
  await sClient(rig, ["-sess_out", rig.path("session")], [GET_ME]);
  await sClient(rig, early, [["", answer], GET_SECOND_BOOK]);
  return early;
}

export const TLS_CASES = {
  "tls12-aes128": tls12("ECDHE-ECDSA-AES128-GCM-SHA256", "--http1.1"),
  "tls12-aes256": tls12("ECDHE-ECDSA-AES256-GCM-SHA384", "--http2"),
  "tls12-chacha": tls12("ECDHE-ECDSA-CHACHA20-POLY1305", "--http2"),
  "tls12-ccm": tls12("ECDHE-ECDSA-AES128-CCM", "--http1.1"),
  "tls12-cbc": tls12("ECDHE-ECDSA-AES128-SHA256", "--http1.1"),
  "tls13-aes128": tls13("TLS_AES_128_GCM_SHA256", "--http2"),
  "tls13-aes256": tls13("TLS_AES_256_GCM_SHA384", "--http1.1"),
  "tls13-chacha": tls13("TLS_CHACHA20_POLY1305_SHA256", "--http2"),
  "tls13-ccm": tls13("TLS_AES_128_CCM_SHA256", "--http1.1"),
  // curl sends a key share only for its first curve.
  "tls13-retry": curlVisit({ ecdhCurve: "P-384" }, ["--curves", "X25519:P-384"]),

  async "tls12-resumed"(rig) {
    const sessions = new Map();
    const server = await serveTls(rig, { maxVersion: "TLSv1.2" });
    server.on("newSession", (id, session, done) => {
      sessions.set(id.toString("hex"), session);
      done();
    });
    server.on("resumeSession", (id, done) => done(null, sessions.get(id.toString("hex"))));
    await rig.tcpdump();
    // curl resumes by a session's id, and s_client by a ticket.
    await curl(rig, ORIGIN, [["/api/last"], ["/api/books"]], { options: ["--http1.1"] });
    await sClient(rig, ["-sess_out", rig.path("session")], [GET_ME]);
    await sClient(rig, ["-sess_in", rig.path("session")], [GET_FIRST_BOOK]);
  },

  async "tls13-key-update"(rig) {
    await serveTls(rig);
    await rig.tcpdump();
    const updateBoth = ["K\n", "KEYUPDATE"];
    const updateOwn = ["k\n", "KEYUPDATE\nKEYUPDATE"];
    await sClient(rig, [], [GET_ME, updateBoth, GET_FIRST_BOOK, updateOwn, GET_SECOND_BOOK]);
  },

  async "tls13-early-data"(rig) {
    await serveEarlyData(rig);
    await rig.tcpdump();
    await sendEarlyData(rig);
  },

  async "tls13-early-rejected"(rig) {
    await serveEarlyData(rig);
    const early = await sendEarlyData(rig);
    rig.served.length = 0;
    fs.rmSync(rig.keys);
    await rig.tcpdump();
    // The server takes each ticket once, so it never sees this early request.
    await sClient(rig, early, [GET_ME, GET_SECOND_BOOK]);
  },

  async "embedded-secrets"(rig) {
    await curlVisit({}, [])(rig);
    await rig.endCapture();
    await run(["editcap", "--inject-secrets", `tls,${rig.keys}`, rig.path("pcap"), rig.path("pcapng")]);
    fs.rmSync(rig.path("pcap"));
    fs.rmSync(rig.keys);
  },
};
