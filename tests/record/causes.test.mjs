// What is recorded of causes: pages, initiators, bytes on the wire, and what the browser refused.
//
// tests/diagnosis holds the browser's verdicts on each kind of fault against those that it gives another client.

import assert from "node:assert/strict";
import { test } from "node:test";
import { gzipSync } from "node:zlib";

import { html, listen, record, runJson } from "./support.mjs";

const done = [{ action: "wait_for", selector: "#done" }];
const script = (code) => html(`<body><script type=module>${code}; document.body.innerHTML = "<p id=done>done"</script>`);
const pagesOf = (stored) => JSON.parse(stored).normalized_result.container.reported.log.pages;

test("a request has its page, its initiator and its bytes on the wire", async (t) => {
  const frame = await listen(t, (_, { pathname }) => html(pathname === "/frame" ? "<img src=/picture>" : ""));
  // Another site, so that the frame has a process and a session of its own.
  const frameUrl = frame.url.replace("127.0.0.1", "localhost");
  const code = `async function save() { await (await fetch("/saved")).text() }\n//${" ".repeat(50_000)}`;
  const answers = {
    "/": [302, "", { location: "/first" }],
    "/first": html(`<script src=/app.js></script><iframe src="${frameUrl}/frame"></iframe><a href=/second>next</a>`),
    "/app.js": [200, gzipSync(code), { "content-type": "text/javascript", "content-encoding": "gzip" }],
    "/second": html(`<script src=/app.js></script>${script("await save()")[1]}`),
  };
  const { url } = await listen(t, (_, { pathname }) => answers[pathname] ?? [200, "ok"]);
  const steps = [{ action: "click", selector: "a" }, ...done];
  const { file, stored, entry } = await record(t, { start_url: url, steps, allowed_origins: [url, frameUrl] });

  const pages = pagesOf(stored);
  assert.deepEqual(pages.map(({ id, title }) => [id, title]), [["page_1", `${url}/`], ["page_2", `${url}/second`]]);
  for (const { pageTimings } of pages) assert.ok(pageTimings.onContentLoad > 0 && pageTimings.onLoad >= pageTimings.onContentLoad);
  for (const path of ["/", "/first", "/app.js", "/frame", "/picture"]) assert.equal(entry(path).pageref, "page_1", path);
  for (const path of ["/second", "/saved"]) assert.equal(entry(path).pageref, "page_2", path);

  assert.deepEqual(entry("/app.js")._initiator, { type: "parser", url: `${url}/first`, lineNumber: 0 });
  const [innermost] = entry("/saved")._initiator.stack.callFrames;
  assert.deepEqual([innermost.functionName, innermost.url, innermost.lineNumber], ["save", `${url}/app.js`, 0]);

  const { _transferSize, content } = entry("/app.js").response;
  assert.ok(content.size === code.length && _transferSize > answers["/app.js"][1].length && _transferSize < 1000);
  assert.ok(entry("/").response._transferSize > 0);
  assert.deepEqual(runJson("inspect", file, "--detail", "summary").normalized_result.deviations, []);
});

test("a secret, a password and a fragment stay out of pages and initiators", async (t) => {
  const { url } = await listen(t, (_, { pathname, searchParams }) => {
    if (pathname === "/") return html(`<img src=/logo><form action=/in><input name=key></form><script>fetch(origin + "/early")</script>`);
    return pathname === "/in" ? html(`<img src=/picture>${script(`await fetch(origin + "/late")`)[1]}<!-- ${searchParams.get("key")} -->`) : [204];
  });
  const steps = [{ action: "fill", selector: "input", secret: "key" }, { action: "press", key: "Enter" }, ...done];
  const scenario = { start_url: `${url.replace("//", "//me:made-up@")}/#token=in-a-fragment`, secrets: { key: "KEY" }, steps };
  const { stored, entries, entry } = await record(t, scenario, { env: { KEY: "made-up-key" } });
  assert.ok(!stored.includes("made-up") && !JSON.stringify([entries, pagesOf(stored)]).includes("in-a-fragment"));
  assert.equal(pagesOf(stored)[1].title, `${url}/in?key=REDACTED-1`);
  assert.equal(entry("/picture")._initiator.url, `${url}/in?key=REDACTED-1`);
  assert.equal(entry("/in").response._transferSize, null);
});

test("the browser's verdicts have no cookie's value, and only what network_content selects", async (t) => {
  const other = await listen(t, () => [200, "", { "access-control-allow-origin": "http://elsewhere.test" }]);
  const page = script(`
    async function callOthers() { await Promise.allSettled([fetch("/next"), fetch("${other.url}/refused")]) }
    await callOthers()`);
  const cookies = ["sid=made-up; SameSite=None", "made-up-token==; SameSite=None", "made-up-alone; SameSite=None"];
  cookies.push("deep=made-up; Path=/deep", "made-up-deep=; Path=/deep");
  const headers = { "set-cookie": cookies };
  const { url } = await listen(t, (_, { pathname }) => (pathname === "/" ? html(page[1], headers) : [204]));
  const scenario = { start_url: url, steps: done, allowed_origins: [url, other.url] };
  const names = (message) => message._blockedCookies.map(({ name, reasons }) => `${name} ${reasons}`).sort();

  const { entry, stored } = await record(t, scenario);
  assert.ok(!stored.includes("made-up"));
  assert.deepEqual(names(entry("/").response), ["null SameSiteNoneInsecure", "null SameSiteNoneInsecure", "sid SameSiteNoneInsecure"]);
  assert.deepEqual(names(entry("/next").request), ["deep NotOnPath", "null NotOnPath"]);
  const { status, _error, _corsError } = entry("/refused").response;
  assert.deepEqual([status, _error], [200, "net::ERR_FAILED"]);
  assert.deepEqual(_corsError, { corsError: "AllowOriginMismatch", failedParameter: "http://elsewhere.test" });

  const bare = await record(t, { ...scenario, network_content: { header_values: false, response_body: false } });
  assert.equal(bare.stored.match(/made-up|"sid"|"deep"|elsewhere|callOthers/g), null);
  assert.equal(bare.entry("/refused").response._corsError.corsError, "AllowOriginMismatch");
  assert.deepEqual(names(bare.entry("/next").request), ["null NotOnPath", "null NotOnPath"]);
});

test("a blocked request and a page that failed to load keep their errors", async (t) => {
  const page = html(`<img src=/picture><a href=/broken>next</a>`, { "content-security-policy": "img-src 'none'" });
  const { url } = await listen(t, (request, { pathname }) => (pathname === "/broken" ? void request.socket.destroy() : page));
  const { entry, stored } = await record(t, { start_url: url, steps: [{ action: "click", selector: "a" }] });
  assert.deepEqual([entry("/picture").response._error, entry("/picture").response._blockedReason], ["blocked: csp", "csp"]);
  assert.deepEqual([entry("/broken").response._error, entry("/broken").response._transferSize], ["net::ERR_EMPTY_RESPONSE", undefined]);
  assert.deepEqual(pagesOf(stored)[1].pageTimings, { onContentLoad: -1, onLoad: -1 });
});
