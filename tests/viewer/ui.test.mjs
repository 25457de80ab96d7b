import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { test } from "node:test";

import { BINARY, fixture, folder, viewer } from "./support.mjs";

const visit = viewer();

async function serve(t, ...words) {
  const server = spawn(BINARY, ["ui", ...words, "--json"], { stdio: ["ignore", "pipe", "inherit"] });
  t.after(() => server.kill());
  const { url, error } = JSON.parse((await once(server.stdout, "data"))[0]);
  assert.equal(error, undefined);
  return url;
}

async function get(url, headers) {
  const [response] = await once(http.get(url, { headers }), "response");
  return [response.statusCode, String(Buffer.concat(await response.toArray()))];
}

test("`ui PATH` opens that file by ranges, whatever its name", async (t) => {
  const name = 'a "b" <i>é.har';
  const url = await serve(t, folder(t).file(name, fs.readFileSync(fixture("bookshop.har"))));
  const { sees, tour } = await visit(t, { url });
  await sees("26 requests");
  await sees(name);
  await tour("Panels");
});

test("`ui` alone serves the start page, and no file", async (t) => {
  const url = await serve(t);
  await (await visit(t, { url, file: fixture("weather.saz") })).sees("2 requests");
  assert.equal((await get(`${url}capture`, { range: "bytes=0-0" }))[0], 404);
});

test("the file is served only with the token, under a loopback name, and while it is unchanged", async (t) => {
  const path = folder(t).file("own.har", "0123456789");
  const [url, range] = [await serve(t, path), "bytes=2-4"];
  assert.match(url, /^http:\/\/127\.0\.0\.1:\d+\/[0-9a-f]{32}\/$/);
  assert.deepEqual(await get(`${url}capture`, { range }), [206, "234"]);
  assert.equal((await get(`${url}capture`, { range: "bytes=50-60" }))[0], 416);
  assert.equal((await get(`${url}capture`, { range, host: "rebound.example" }))[0], 403);
  for (const other of ["/", "/capture", `/${"0".repeat(32)}/capture`]) {
    assert.equal((await get(new URL(other, url), { range }))[0], 404);
  }
  fs.appendFileSync(path, "!");
  assert.equal((await get(`${url}capture`, { range }))[0], 409);
});
