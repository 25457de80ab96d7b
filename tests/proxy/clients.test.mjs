// The proxy under real clients, which trust its authority as docs/proxy.md says.
//
// The hosts are made up. Each client has the stand-in as its proxy, so they are never looked up.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createHash, X509Certificate } from "node:crypto";
import { test } from "node:test";

import { harWithContent, launchChromium, serveStandIn, tempFolder } from "../viewer/support.mjs";

const SHOP_PAGE = '<script src="https://cdn.test/app.js"></script>';

/** The URL, the media type and the body of each recorded `GET`. */
const RECORDINGS = [
  ["https://shop.test/", "text/html", SHOP_PAGE],
  ["https://shop.test/private", "text/html", `<meta name="referrer" content="no-referrer">${SHOP_PAGE}`],
  ["http://old.test/", "text/html", "<p>Not secure, so it may open a socket of either kind</p>"],
  ["https://cdn.test/app.js", "text/javascript", 'document.title = "from the CDN";'],
  ["https://api.test/books", "application/json", '[{"id":1,"title":"Tides"}]'],
  ["ws://old.test/socket", "", ""],
  ["wss://api.test/socket", "", ""],
];

function shopHar() {
  const har = JSON.parse(harWithContent({}, RECORDINGS.length));
  for (const [index, [url, mimeType, text]] of RECORDINGS.entries()) {
    const { request, response } = har.log.entries[index];
    Object.assign(request, { method: "GET", url, headers: [], cookies: [], queryString: [] });
    const headers = [{ name: "Content-Type", value: mimeType }];
    Object.assign(response, { status: 200, headers, cookies: [], content: { size: text.length, mimeType, text } });
    if (url.startsWith("ws")) {
      response.status = 101;
      har.log.entries[index]._webSocketMessages = [{ type: "receive", time: 0, opcode: 1, data: `hello from ${url}` }];
    }
  }
  return JSON.stringify(har);
}

function keyHash(certificate) {
  const key = new X509Certificate(certificate).publicKey.export({ type: "spki", format: "der" });
  return createHash("sha256").update(key).digest("base64");
}

/** Runs in a page: tries each way in which a page can send a request to `url`, and waits for all to end. */
function tryEveryWay(url) {
  const ended = (target) => new Promise((resolve) => Object.assign(target, { onload: resolve, onerror: resolve }));
  const add = (tag, properties) => document.body.appendChild(Object.assign(document.createElement(tag), properties));
  const formTarget = add("iframe", { name: "result" });
  add("form", { method: "post", action: url, target: "result" }).submit();
  return Promise.allSettled([
    ended(formTarget),
    fetch(url),
    fetch(url, { mode: "no-cors" }),
    fetch(url, { mode: "no-cors", referrerPolicy: "no-referrer" }),
    fetch(url, { mode: "no-cors", method: "POST", body: "{}" }),
    fetch(url, { method: "DELETE" }),
    ended(new WebSocket(url.replace("http", "ws"))),
    ...["script", "img", "iframe"].map((tag) => ended(add(tag, { src: url }))),
  ]).then(() => {});
}

test("the proxy", async (t) => {
  const folder = tempFolder(t);
  const standIn = await serveStandIn(t, folder.write("shop.har", shopHar()));
  const certificate = await (await fetch(`${standIn}/_afterwire/ca.pem`)).text();
  const journal = async (word) => (await fetch(`${standIn}/_afterwire/requests?filter=${word}`)).json();
  const browser = await launchChromium({
    proxy: { server: standIn },
    args: [`--ignore-certificate-errors-spki-list=${keyHash(certificate)}`],
  });
  t.after(() => browser.close());

  await t.test("serves curl, which trusts it only when told to", () => {
    const words = ["--silent", "--noproxy", "", "--proxy", standIn, "https://api.test/books"];
    const curl = (...more) => execFileSync("curl", [...words, ...more], { encoding: "utf8" });
    assert.equal(JSON.parse(curl("--cacert", folder.write("ca.pem", certificate)))[0].title, "Tides");
    // That is curl's status for a certificate that it cannot verify.
    assert.throws(curl, { status: 60 });
  });

  await t.test("gives a recorded page its script and its API, on other origins", async () => {
    const page = await browser.newPage();
    for (const url of ["https://shop.test/", "https://shop.test/private"]) {
      await page.goto(url);
      assert.equal(await page.title(), "from the CDN", url);
      const books = await page.evaluate(async () => {
        const options = { credentials: "include", headers: { "x-afterwire-session": "one" } };
        return (await fetch("https://api.test/books", options)).json();
      });
      assert.equal(books[0].title, "Tides");
    }
    await assert.rejects(page.goto("https://other.test/"), /ERR_TUNNEL_CONNECTION_FAILED/);
  });

  await t.test("carries a WebSocket in a tunnel, with TLS and without", async () => {
    const page = await browser.newPage();
    await page.goto("http://old.test/");
    const firstMessage = (url) =>
      new Promise((resolve, reject) => Object.assign(new WebSocket(url), { onmessage: ({ data }) => resolve(data), onclose: reject }));
    for (const url of ["ws://old.test/socket", "wss://api.test/socket"]) {
      assert.equal(await page.evaluate(firstMessage, url), `hello from ${url}`);
    }
  });

  await t.test("lets nothing of a foreign page reach the application or the control routes", async () => {
    // A reset would take this out of the journal, and any call that got through would join it.
    await fetch(`${standIn}/books?probe`);
    const before = await journal("probe");
    assert.equal(before.requests.length, 1);

    const page = await browser.newPage();
    // The test serves the page itself. It is not secure, so that the browser lets it call `http` too.
    await page.route("http://foreign.test/", (route) => route.fulfill({ contentType: "text/html", body: "<body>" }));
    const statuses = new Set();
    for (const url of ["https://api.test/books", `${standIn}/books`, `${standIn}/_afterwire/reset`]) {
      await page.goto("http://foreign.test/");
      const note = (response) => statuses.add(response.status());
      page.on("response", note);
      await page.evaluate(tryEveryWay, `${url}?probe`);
      page.off("response", note);
    }
    assert.deepEqual([...statuses], [403]);
    assert.deepEqual(await journal("probe"), before);
  });
});
