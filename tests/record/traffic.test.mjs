// What is recorded of a page's requests, and what never leaves the browser.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";

import { html, listen, record, runJson } from "./support.mjs";

const done = [{ action: "wait_for", selector: "#done" }];
const script = (code) => html(`<body><script type=module>${code}; document.body.innerHTML = "<p id=done>done"</script>`);

test("nothing reaches a server outside allowed_origins, however the page asks", async (t) => {
  const other = await listen(t, () => [200, "", { "access-control-allow-origin": "*" }]);
  const arrivals = [];
  other.server.on("connection", () => arrivals.push("a connection"));
  const page = script(`
    const other = "${other.url}";
    document.head.innerHTML = '<link rel=preconnect href="${other.url}"><img src="${other.url}/image"><iframe src="${other.url}/frame">';
    new WebSocket(other.replace("http", "ws"));
    new Worker(URL.createObjectURL(new Blob(['fetch("${other.url}/worker")'])));
    navigator.sendBeacon(other + "/beacon", "x");
    await Promise.allSettled([fetch(other + "/fetch"), fetch("/away"), navigator.serviceWorker.register("/worker.js")])`);
  const { url } = await listen(t, (_, { pathname }) => {
    if (pathname === "/worker.js") return [200, `fetch("${other.url}/service")`, { "content-type": "text/javascript" }];
    return pathname === "/away" ? [302, "", { location: `${other.url}/redirected` }] : page;
  });
  const { summary, entries } = await record(t, { start_url: url, steps: done });
  assert.deepEqual(arrivals, []);
  const blocked = entries.filter((entry) => entry._blocked).map(({ request }) => new URL(request.url).pathname);
  assert.deepEqual(blocked.sort(), ["/", "/beacon", "/fetch", "/frame", "/image", "/redirected", "/service", "/worker"]);
  assert.deepEqual(summary.scenario.blocked, [{ origin: other.url, requests: 8 }]);

  const allowed = await record(t, { start_url: url, steps: done, allowed_origins: [url, other.url] });
  assert.deepEqual([allowed.summary.scenario.blocked, allowed.entry("/redirected").response.status], [[], 200]);
});

test("redirects, failures, unread answers and messages are records, in request order", async (t) => {
  const page = script(`
    await (await fetch("/first", { method: "POST", body: new Uint8Array([255, 0]) })).text();
    await fetch("/broken").catch(() => {});
    await fetch("/unread", { method: "PUT", body: new Blob(["a blob"]) });
    const socket = new WebSocket("ws://" + location.host + "/socket");
    await new Promise((resolve) => { socket.onmessage = resolve });
    await (await fetch("/last")).text();
    location = "/next"; await new Promise(() => {})`);
  const { url, server } = await listen(t, (request, { pathname }) => {
    if (pathname === "/broken") return void request.socket.destroy();
    if (pathname === "/first") return [303, "", { location: "/second", "set-cookie": "id=made-up-cookie" }];
    if (pathname === "/unread") return [200, "[1]", { "content-length": [], "cache-control": "no-store" }];
    if (pathname === "/next") return html("<p id=done>done");
    return pathname === "/" ? page : [200, `at ${pathname}`, { "content-type": "text/plain", "cache-control": "no-store" }];
  });
  server.on("upgrade", ({ headers }, socket) => {
    const accept = createHash("sha1").update(`${headers["sec-websocket-key"]}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`);
    const head = `HTTP/1.1 101 OK\r\nconnection: upgrade\r\nupgrade: websocket\r\nsec-websocket-accept: ${accept.digest("base64")}`;
    socket.on("error", () => {}).on("end", () => socket.destroy()).resume().write(`${head}\r\n\r\n\x81\x02hi`, "latin1");
  });
  const { file, entries, entry, stored } = await record(t, { start_url: url, steps: done });
  const lines = entries.map(({ request, response }) => `${new URL(request.url).pathname} ${response.status}`);
  assert.deepEqual(
    lines.filter((line) => !line.includes("favicon")),
    ["/ 200", "/first 303", "/second 200", "/broken 0", "/unread 200", "/socket 101", "/last 200", "/next 200"],
  );
  assert.deepEqual([entry("/first").request.postData.text, entry("/first").response.redirectURL], ["/wA=", `${url}/second`]);
  assert.deepEqual(["/unread", "/last"].map((path) => entry(path).response.content.text), ["[1]", "at /last"]);
  assert.equal(entry("/unread").request.postData.text, "a blob");
  assert.deepEqual([entry("/broken").response._error, entry("/socket")._webSocketMessages[0].data], ["net::ERR_EMPTY_RESPONSE", "hi"]);
  assert.ok(!stored.includes("made-up-cookie") && stored.includes('"cookie_names":"id"'));
  assert.equal(runJson("inspect", file, "--detail", "summary").normalized_result.total_records, entries.length);
});

test("a step waits for an answer that comes in pieces", async (t) => {
  const { url, server } = await listen(t, (_, { pathname }) => (pathname === "/" ? null : html("")));
  server.on("request", ({ url }, response) => {
    if (url !== "/") return;
    response.writeHead(200, { "content-type": "text/html" }).write("<p>first");
    setTimeout(() => response.end('<script>fetch("/late")</script>'), 1500);
  });
  const { entry } = await record(t, { start_url: url });
  assert.ok(entry("/late") && entry("/").response.content.text.endsWith("</script>"));
});

test("a secret that a field cuts short, and a password in a URL, stay out of the file", async (t) => {
  const { url } = await listen(t, () => html("<form method=post action=/in><input name=a maxlength=10></form>"));
  const steps = [{ action: "fill", selector: "input", secret: "key" }, { action: "press", key: "Enter" }];
  const scenario = { start_url: url.replace("//", "//me:made-up@"), secrets: { key: "KEY" }, steps };
  const { entry, stored } = await record(t, scenario, { env: { KEY: "made-up-and-too-long" } });
  assert.deepEqual([entry("/in").request.postData.text, stored.includes("made-up")], ["a=REDACTED-2", false]);
});

test("a key reaches the page with its code and modifiers, and types only where a person's would", async (t) => {
  const report = "fetch('/key/' + [event.key, event.code, event.keyCode, event.ctrlKey, this.value].join('-'))";
  const { url } = await listen(t, () => html(`<input onkeyup="${report}">`));
  const presses = ["q", "7", "@", "Control+a", "F2", "Backspace"].map((key) => ({ action: "press", key }));
  const { entries } = await record(t, { start_url: url, steps: [{ action: "click", selector: "input" }, ...presses] });
  assert.deepEqual(
    entries.flatMap(({ request }) => request.url.split("/key/").slice(1)),
    [
      "q-KeyQ-81-false-q",
      "7-Digit7-55-false-q7",
      "@-Digit2-50-false-q7@",
      "a-KeyA-65-true-q7@",
      "F2-F2-113-false-q7@",
      "Backspace-Backspace-8-false-",
    ],
  );
});

test("only what network_content selects is kept", async (t) => {
  const page = script(`await fetch("/", { method: "PUT", body: "sent" + "-text" })`);
  const { url } = await listen(t, () => html(page[1], { "x-note": "header-text" }));
  const kept = async (network_content) =>
    (await record(t, { start_url: url, steps: done, network_content })).stored.match(/sent-text|header-text|<body>/g);
  assert.deepEqual(new Set(await kept({ request_body: false })), new Set(["header-text", "<body>"]));
  assert.deepEqual(await kept({ response_body: false, header_values: false }), ["sent-text"]);
});
