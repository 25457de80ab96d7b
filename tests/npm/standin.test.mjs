// The package's stand-in, through `fetch`, Playwright and MSW.

import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import nodeHttp from "node:http";
import { after, test } from "node:test";

import { http } from "msw";
import { setupServer } from "msw/node";

import { fixture, launchChromium, repository } from "../viewer/support.mjs";
import { install, load, typeErrors } from "./support.mjs";

/** What reached the network. The recorded origin and the page's are both servers of this file. */
const forwarded = [];

async function listen() {
  const server = nodeHttp.createServer((request, response) => {
    forwarded.push(request.url);
    response.end("from the network");
  });
  server.on("upgrade", (request, socket) => {
    forwarded.push(request.url);
    socket.destroy();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  after(() => server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

const [API, PAGE] = [await listen(), await listen()];
const { standIn, AfterwireError } = await load({ after });
const recorded = fs.readFileSync(fixture("library/train.har"), "utf8");
const recordedOrigin = new URL(JSON.parse(recorded).log.entries[0].request.url).origin;
const { log } = JSON.parse(recorded.replaceAll(recordedOrigin, API));
const SOCKET = `${API.replace("http", "ws")}/live`;

/** A WebSocket that greets, answers a ping, and tells of the visit's first new author. */
function recordedSocket() {
  const [first] = log.entries;
  const write = log.entries.find(({ request, response }) => request.url.endsWith("/authors/") && response.status === 201);
  const [opened, written] = [first, write].map(({ startedDateTime }) => Date.parse(startedDateTime));
  const message = (type, milliseconds, data) => ({ type, time: milliseconds / 1000, opcode: 1, data });
  return {
    ...first,
    request: { ...first.request, method: "GET", url: SOCKET },
    response: { ...first.response, status: 101, headers: [], content: { size: 0, mimeType: "" } },
    _webSocketMessages: [
      message("receive", opened, "hello"),
      message("send", opened + 1, "ping"),
      message("receive", opened + 2, "pong"),
      message("receive", written + 1, "changed"),
    ],
  };
}

const capture = Buffer.from(JSON.stringify({ log: { ...log, entries: [recordedSocket(), ...log.entries] } }));

const html = (text) => ({ headers: { "content-type": "text/html" }, body: `<link rel="icon" href="data:,">${text}` });
const redirect = (status, location, ...cookies) => ({ status, headers: { location, "set-cookie": cookies } });

/** A sign-in of two redirects, each of which sets a cookie, and some pages. */
const SITE = [
  { match: "route:/login", ...redirect(307, "/check", "first=1; Path=/", "elsewhere=1; Path=/other") },
  { match: "route:/check method:POST body:ann cookie-name:first", ...redirect(303, "/home", "second=2; Path=/; HttpOnly") },
  { match: "route:/home method:GET cookie-name:first cookie-name:second -cookie-name:elsewhere", ...html("Welcome") },
  { match: "route:/home", status: 401 },
  { match: "route:/logout", status: 204, headers: { "set-cookie": ["first=; Path=/; Max-Age=0", "second=; Path=/; Max-Age=0"] } },
  { match: "route:/start", ...redirect(302, `${API}/home`) },
  { match: "route:/loop", ...redirect(302, "/loop") },
  { match: "route:/app", ...html('<form method="post" action="/login"><input name="user" value="ann"><button>Go</button></form>') },
];

const library = await standIn(capture, { overrides: SITE });
const LOGIN = { method: "POST", body: "user=ann" };
const create = (name) => ({ method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify({ name, country: "DE" }) });
const GERMANS = `${API}/api/authors/?country=DE`;
const names = async (response) => (await (await response).json()).results.map(({ name }) => name);

/** A new session, which must have let nothing reach the network when the test ends. */
function newSession(t) {
  const session = library.session();
  t.after(() => {
    session.close();
    assert.deepEqual(forwarded.splice(0), []);
  });
  return session;
}

test("fetch keeps state in each session, and has its controls", async (t) => {
  const [api, other] = [newSession(t), newSession(t)];
  const created = await api.fetch("/api/authors/", create("Ada"));
  assert.deepEqual([created.status, created.headers.get("x-afterwire-source"), created.url], [201, "state", `${API}/api/authors/`]);
  assert.deepEqual(await names(api.fetch(new Request(GERMANS))), ["Ada"]);
  assert.deepEqual(await names(other.fetch(GERMANS)), []);
  assert.equal(JSON.parse(api.journal("method:POST").requests[0].body).name, "Ada");

  other.setState(api.state());
  api.reset();
  assert.deepEqual(api.journal().requests, []);
  assert.deepEqual([await names(api.fetch(GERMANS)), await names(other.fetch(GERMANS))], [[], ["Ada"]]);

  assert.equal((await api.fetch("/api/loans/7/")).status, 501);
  assert.equal(library.report().operations[0].operation, "GET /api/loans/{id}/");
});

test("a bad argument throws, with its member", async (t) => {
  const api = newSession(t);
  const at = (path) => (error) => error instanceof AfterwireError && error.details.issues[0].path === path;
  assert.throws(() => api.override({ match: "status:500" }), at("override.match"));
  assert.throws(() => api.journal("time:>1s"), at("filter"));
  assert.throws(() => api.setState({}), AfterwireError);
  await assert.rejects(standIn(capture, { overrides: [{ match: "a", times: 0 }] }), at("overrides[0].times"));
  await assert.rejects(standIn(capture, { estimates: false }), at("estimates"));
});

test("fetch rejects at an abort, and a delay ends with its signal or its session", async (t) => {
  const api = newSession(t);
  const [broken] = api.override([
    { match: "method:POST", abort: true },
    { match: "/api/books/", delay_ms: 600_000 },
  ]);
  await assert.rejects(api.fetch("/api/authors/", create("Lost")), TypeError);
  api.removeOverrides(broken.id);
  await api.fetch("/api/authors/", create("Kept"));
  assert.deepEqual(await names(api.fetch(GERMANS)), ["Kept"]);

  await assert.rejects(api.fetch("/api/books/", { signal: AbortSignal.timeout(20) }), { name: "TimeoutError" });
  const pending = api.fetch("/api/books/");
  setTimeout(api.close, 20);
  await assert.rejects(pending, TypeError);
  assert.throws(api.journal, /closed/);
});

test("fetch follows redirects with their cookies, as its options say", async (t) => {
  const { fetch, reset } = newSession(t);
  const home = await fetch("/login", LOGIN);
  assert.deepEqual([home.status, home.url, home.redirected], [200, `${API}/home`, true]);
  assert.equal((await fetch("/home", { credentials: "omit" })).status, 401);
  assert.equal((await newSession(t).fetch("/home")).status, 401);
  await fetch("/logout");
  assert.equal((await fetch("/home")).status, 401);
  await fetch("/login", LOGIN);
  reset();
  assert.equal((await fetch("/home")).status, 401);

  assert.equal((await fetch("/start", { redirect: "manual" })).status, 302);
  await assert.rejects(fetch("/start", { redirect: "error" }), TypeError);
  await assert.rejects(fetch("/loop"), TypeError);
});

test("under MSW it answers fetch and node:http, and a reset signs out", async (t) => {
  const api = newSession(t);
  const server = setupServer(api.handler(http));
  server.listen({ onUnhandledRequest: "error" });
  t.after(() => server.close());

  await fetch(`${API}/api/authors/`, create("Ada"));
  assert.deepEqual(await names(fetch(GERMANS)), ["Ada"]);
  assert.match(await (await fetch(`${API}/login`, LOGIN)).text(), /Welcome/);
  const [response] = await once(nodeHttp.get(`${API}/start`), "response");
  assert.equal(response.resume().statusCode, 200);

  api.reset();
  assert.equal((await fetch(`${API}/home`)).status, 401);
  api.override({ match: "", abort: true });
  await assert.rejects(fetch(GERMANS), TypeError);
});

test("under Playwright", async (t) => {
  const browser = await launchChromium();
  t.after(() => browser.close());

  /** A page at `/app` of an origin, in a new session. `routed` picks what gets the route. */
  async function open(t, origin, routed = (page) => page) {
    const page = await (await browser.newContext()).newPage();
    t.after(() => page.context().close());
    const api = await newSession(t).route(routed(page));
    await page.goto(`${origin}/app`);
    const call = (url, init) =>
      page.evaluate(
        async ([url, init]) => {
          const response = await fetch(url, { credentials: "include", ...init });
          return { status: response.status, source: response.headers.get("x-afterwire-source"), text: await response.text() };
        },
        [url, init],
      );
    return { page, api, call };
  }

  await t.test("a page of another origin writes, reads headers, and sees a broken connection", async (t) => {
    const { api, call } = await open(t, PAGE, (page) => page.context());
    api.override({ match: "method:POST", abort: true, times: 1 });
    await assert.rejects(call(`${API}/api/authors/`, create("Lost")), /Failed to fetch/);
    assert.equal((await call(`${API}/api/authors/`, create("Ada"))).source, "state");
    assert.deepEqual(await names(api.fetch(GERMANS)), ["Ada"]);
  });

  await t.test("a call goes through its redirects, and the browser has their cookies", async (t) => {
    const { page, call } = await open(t, PAGE);
    assert.match((await call(`${API}/login`, LOGIN)).text, /Welcome/);
    assert.equal(await page.evaluate(() => document.cookie), "first=1");
    assert.equal((await call(`${API}/home`)).status, 200);
    await call(`${API}/logout`);
    assert.deepEqual((await page.context().cookies()).map(({ name }) => name), ["elsewhere"]);
    await assert.rejects(call(`${API}/loop`), /Failed to fetch/);
  });

  await t.test("a navigation ends under the URL that its redirects lead to", async (t) => {
    const { page } = await open(t, API);
    await page.click("button");
    await page.waitForURL(`${API}/home`);
    assert.equal(await page.textContent("body"), "Welcome");
    await page.goto(`${PAGE}/start#part`);
    assert.equal(page.url(), `${API}/home#part`);
  });

  await t.test("a WebSocket that was not recorded is closed", async (t) => {
    const { page } = await open(t, PAGE);
    const closing = (url) => new Promise((resolve) => new WebSocket(url).addEventListener("close", ({ code }) => resolve(code)));
    assert.equal(await page.evaluate(closing, `${SOCKET}-other`), 1011);
  });

  await t.test("a recorded WebSocket answers the page, and tells of a write", async (t) => {
    const { page, api } = await open(t, PAGE);
    await page.evaluate((url) => {
      const socket = new WebSocket(url);
      socket.addEventListener("open", () => socket.send("ping"));
      socket.addEventListener("message", ({ data }) => {
        document.title += `${data};`;
      });
    }, SOCKET);
    const waitForTitle = (title) => page.waitForFunction((title) => document.title === title, title);
    await waitForTitle("hello;pong;");
    await api.fetch("/api/authors/", create("Ada"));
    await waitForTitle("hello;pong;changed;");
  });
});

test("its types fit those of Playwright and MSW", (t) => {
  const project = install(t);
  for (const name of ["msw", "playwright-core"]) {
    fs.symlinkSync(repository(`tests/node_modules/${name}`), project.path(`node_modules/${name}`));
  }
  const source = `
    import { standIn } from "afterwire";
    import { http, type HttpHandler } from "msw";
    import type { BrowserContext, Page } from "playwright-core";
    declare const page: Page, context: BrowserContext;
    const api = await standIn(["a.har", new Uint8Array()], { overrides: [{ match: "a", status: 500 }] });
    const asFetch: typeof fetch = api.fetch;
    const handler: HttpHandler = api.handler(http, "*/api/*");
    await api.route(page);
    const status: number = (await api.session().route(context, { url: "**/api/**" })).journal().requests[0].status;
    // @ts-expect-error
    api.override({ match: "a", delay: 1 });`;
  assert.equal(typeErrors(project, source, "--skipLibCheck"), "");
});
