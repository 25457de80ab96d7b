// Captures of curl and of scripts: the forms of HTTP, the link layers, and failures.

import { repository } from "../../support.mjs";
import { curl, longVisit, SHORT_VISIT } from "../clients/curl.mjs";
import { requestText, sendOverTcp } from "../clients/raw.mjs";
import { setOffloads } from "../network.mjs";
import { run } from "../programs.mjs";
import { FAULTY, serveFaults, serveMail } from "../servers/faulty.mjs";
import { serveCaddy } from "../servers/gateways.mjs";
import { serveGrpc } from "../servers/grpc.mjs";
import { serveH2c, serveHttp1, serveTls } from "../servers/http.mjs";
import { PROXY, serveProxy } from "../servers/proxy.mjs";

const PLAIN = "http://shop.test";
const SECURE = "https://shop.test";

/** curl's exit status for each failure. */
const CURL_STATUSES = { refused: 7, reset: 56, empty: 52, untrusted: 60 };

export const HTTP_CASES = {
  async "curl-h1"(rig) {
    await serveHttp1(rig);
    await rig.tcpdump();
    await curl(rig, PLAIN, longVisit(rig), { address: "[::1]" });
  },

  async pipelined(rig) {
    await serveHttp1(rig);
    await rig.tcpdump();
    const requests = [
      requestText("GET", "/api/books"),
      requestText("HEAD", "/download"),
      requestText("POST", "/api/login", { body: '{"user":"ada"}' }),
      requestText("GET", "/api/feed"),
      requestText("GET", "/api/catalog", { headers: ['If-None-Match: "catalog-1"'] }),
      requestText("GET", "/download?bytes=5000"),
      requestText("GET", "/api/last"),
    ];
    await sendOverTcp(80, requests.join(""));
  },

  async connect(rig) {
    await serveHttp1(rig);
    await serveTls(rig);
    await serveProxy(rig);
    await rig.tcpdump(["-i", "lo", "port 3128"]);
    const options = ["--proxy", PROXY.server, "--proxy-user", `${PROXY.username}:${PROXY.password}`];
    await curl(rig, SECURE, SHORT_VISIT, { options });
    await curl(rig, PLAIN, [["/api/books"]], { options });
  },

  async h2c(rig) {
    await serveH2c(rig);
    await rig.tcpdump();
    // curl 7.88 cannot use such a connection twice.
    for (const request of [...SHORT_VISIT, ["/api/report"], ["/api/hinted"]]) {
      await curl(rig, PLAIN, [request], { options: ["--http2-prior-knowledge"] });
    }
  },

  async "h2c-upgrade"(rig) {
    await serveCaddy(rig);
    await rig.tcpdump();
    await curl(rig, PLAIN, [["/api/books"], ...SHORT_VISIT], { options: ["--http2"] });
  },

  async grpc(rig) {
    await serveGrpc(rig);
    await rig.tcpdump();
    const client = repository("tests/wire/clients/grpc.mjs");
    await run(["node", `--tls-keylog=${rig.keys}`, client, rig.certificate.certFile]);
  },

  async "cooked-v1"(rig) {
    await serveHttp1(rig);
    await rig.tcpdump(["-i", "any", "-y", "LINUX_SLL"]);
    await curl(rig, PLAIN, SHORT_VISIT);
  },

  async "cooked-v2"(rig) {
    await setOffloads("on");
    await serveHttp1(rig);
    await rig.tcpdump(["-i", "any", "-y", "LINUX_SLL2", "--time-stamp-precision=nano"]);
    await curl(rig, PLAIN, SHORT_VISIT);
  },

  async failures(rig) {
    await serveHttp1(rig);
    await serveFaults(rig);
    await serveMail(rig);
    await rig.tcpdump();
    for (const [error, status] of Object.entries(CURL_STATUSES)) {
      await curl(rig, FAULTY[error], [[""]], { status });
      rig.failed.push({ url: FAULTY[error], error });
    }
    await sendOverTcp(25, "AUTH PLAIN PLANTED-mail-3e7a90c1\r\n", { greeting: true });
    await curl(rig, PLAIN, [["/api/books"]]);
  },
};
