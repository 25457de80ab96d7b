// `afterwire ui`, which serves the viewer and at most one file on loopback.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { test } from "node:test";

import { BINARY, fixture, tempFolder, viewerOpener } from "./support.mjs";

const openViewer = viewerOpener();

/** Starts `afterwire ui` with these arguments, and returns its URL. It is stopped when the test `t` ends. */
async function startUi(t, ...args) {
  const server = spawn(BINARY, ["ui", ...args, "--json"], { stdio: ["ignore", "pipe", "inherit"] });
  t.after(() => server.kill());
  const [announcement] = await once(server.stdout, "data");
  const { url, error } = JSON.parse(announcement);
  assert.equal(error, undefined);
  return url;
}

/** Gets `url`, and returns the `status` and the `body`. Unlike `fetch`, this lets a test set the `host` header. */
async function get(url, headers) {
  const [response] = await once(http.get(url, { headers }), "response");
  const chunks = await response.toArray();
  return { status: response.statusCode, body: String(Buffer.concat(chunks)) };
}

async function statusOf(url, headers) {
  const response = await get(url, headers);
  return response.status;
}

test("`ui PATH` opens that file by ranges, whatever its name", async (t) => {
  const name = 'a "b" <i>é.har';
  const capture = tempFolder(t).write(name, fs.readFileSync(fixture("bookshop.har")));
  const url = await startUi(t, capture);
  const viewer = await openViewer(t, { url });
  await viewer.waitForText("26 requests");
  await viewer.waitForText(name);
  await viewer.openEachTab("Panels");
});

test("`ui` alone serves the start page, and no file", async (t) => {
  const url = await startUi(t);
  const viewer = await openViewer(t, { url, file: fixture("weather.saz") });
  await viewer.waitForText("2 requests");
  assert.equal(await statusOf(`${url}capture`, { range: "bytes=0-0" }), 404);
});

test("the file is served only with the token, under a loopback name, and while it is unchanged", async (t) => {
  const path = tempFolder(t).write("own.har", "0123456789");
  const url = await startUi(t, path);
  // The token is the URL's one segment.
  assert.match(url, /^http:\/\/127\.0\.0\.1:\d+\/[0-9a-f]{32}\/$/);

  const captureUrl = `${url}capture`;
  const range = "bytes=2-4";
  assert.deepEqual(await get(captureUrl, { range }), { status: 206, body: "234" });
  assert.equal(await statusOf(captureUrl, { range: "bytes=50-60" }), 416);
  assert.equal(await statusOf(captureUrl, { range, host: "rebound.example" }), 403);

  const wrongToken = "0".repeat(32);
  for (const target of ["/", "/capture", `/${wrongToken}/capture`]) {
    assert.equal(await statusOf(new URL(target, url), { range }), 404);
  }

  fs.appendFileSync(path, "!");
  assert.equal(await statusOf(captureUrl, { range }), 409);
});
