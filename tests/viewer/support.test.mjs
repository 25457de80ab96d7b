// What the viewer's tests rely on in each browser: the watch for faults, colour schemes, downloads, typing and history.

import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { fixture, viewerOpener } from "./support.mjs";

const openViewer = viewerOpener();

const POLL_MS = 50;
const MAX_POLLS = 100;

/** Serves an empty page with no policy at every path until the test `t` ends, and returns the origin. */
async function serveEmptyPage(t) {
  const server = http.createServer((_request, response) => {
    response.setHeader("content-type", "text/html");
    response.end('<!doctype html><link rel="icon" href="data:,">');
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

/** Runs `script` in the page, waits for a fault that matches `pattern`, and forgives all faults so far. */
async function assertIsSeen(viewer, script, pattern) {
  await viewer.page.evaluate(`${script}; 0`);
  for (let poll = 0; poll < MAX_POLLS; poll++) {
    if (viewer.faults.some((fault) => pattern.test(fault))) break;
    await sleep(POLL_MS);
  }
  assert.match(viewer.faults.splice(0).join("\n"), pattern, script);
}

/** A script that runs `script` in a worker, started as the viewer starts its own. */
function inWorker(script) {
  const blob = `new Blob([${JSON.stringify(script)}], { type: "text/javascript" })`;
  return `globalThis.worker = new Worker(URL.createObjectURL(${blob}))`;
}

test("the watch sees requests, logged errors, exceptions and dialogs", async (t) => {
  const origin = await serveEmptyPage(t);
  const viewer = await openViewer(t, { url: `${origin}/viewer` });
  await assertIsSeen(viewer, `fetch("${origin}/fetched")`, /request: .*fetched/);
  await assertIsSeen(viewer, `new Image().src = "${origin}/image"`, /request: .*image/);
  await assertIsSeen(viewer, 'console.error("logged")', /console: logged/);
  await assertIsSeen(viewer, 'setTimeout(() => { throw new Error("thrown") })', /error: .*thrown/);
  await assertIsSeen(viewer, 'Promise.reject(new Error("rejected"))', /error: .*rejected/);
  await assertIsSeen(viewer, 'alert("opened")', /dialog: opened/);

  await assertIsSeen(viewer, inWorker(`fetch("${origin}/worker")`), /request: .*worker/);
  await assertIsSeen(viewer, inWorker('console.error("logged")'), /console: logged/);
  await assertIsSeen(viewer, inWorker('throw new Error("thrown")'), /error: .*thrown/);
});

test("the watch sees a request that the viewer's policy blocks", async (t) => {
  const origin = await serveEmptyPage(t);
  const viewer = await openViewer(t);
  await assertIsSeen(viewer, `fetch("${origin}/blocked").catch(() => {})`, /Content.Security.Policy/);
});

test("a page has the colour scheme that is asked for", async (t) => {
  const { page } = await openViewer(t, { colorScheme: "dark" });
  assert.ok(await page.evaluate(() => matchMedia("(prefers-color-scheme: dark)").matches));
  await page.emulateMedia({ colorScheme: "light" });
  await page.waitForFunction(() => matchMedia("(prefers-color-scheme: light)").matches);
});

test("two downloads of one name keep that name, and each has its own file", async (t) => {
  const viewer = await openViewer(t, { file: fixture("bookshop.har") });
  const whole = await viewer.download("Export HAR");
  await viewer.applyFilter("ordinal:1");
  await viewer.waitForRows([1]);
  const part = await viewer.download("Export HAR");
  assert.equal(part.name, whole.name);
  assert.ok(fs.statSync(part.path).size < fs.statSync(whole.path).size);
});

test("`fill` replaces a number, and a change follows when the field is left", async (t) => {
  const { page } = await openViewer(t, { url: await serveEmptyPage(t) });
  await page.setContent('<input type="number" value="1" onchange="document.title = this.value"><button>Next</button>');
  await page.getByRole("spinbutton").fill("2");
  await page.keyboard.press("Tab");
  assert.equal(await page.title(), "2");
});

test("back and forward return once the page has moved", async (t) => {
  const viewer = await openViewer(t, { url: await serveEmptyPage(t) });
  const { page } = viewer;
  await page.evaluate(() => history.pushState(null, "", "#next"));
  await viewer.goBack();
  assert.equal(await page.evaluate(() => location.hash), "");
  await viewer.goForward();
  assert.equal(await page.evaluate(() => location.hash), "#next");
});
