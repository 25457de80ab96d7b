// The packed package, installed into a project of its own.

import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { test } from "node:test";

import { build } from "esbuild";

import { fixture, launchChromium, runJson } from "../viewer/support.mjs";
import { install, load, typeErrors } from "./support.mjs";

const file = fixture("bookshop.har");

test("a packet capture is decrypted with the option `keylog`", async (t) => {
  const afterwire = await load(t);
  const [capture, keylog] = [fixture("wire/chromium-h2.pcapng.gz"), fixture("wire/chromium-h2.keys")];
  assert.deepEqual(await afterwire.stats(capture, { keylog }), runJson("stats", capture, "--keylog", keylog));
});

test("in Node, each function gives what the command line does", async (t) => {
  const afterwire = await load(t);
  const evidence = await afterwire.inspect(file, { validation: "lenient" });
  assert.equal(evidence.evidence_id, runJson("inspect", file, "--lenient").evidence_id);
  assert.doesNotMatch(JSON.stringify(evidence), /CANARY-/);
  assert.equal((await afterwire.view(evidence, { kind: "stats" })).normalized_result.failed, 1);
  assert.equal((await afterwire.view(evidence, { kind: "diff", other: file })).normalized_result.same, 26);

  const other = fixture("proxy.har");
  assert.deepEqual(await afterwire.show(file, 5), runJson("show", file, "5"));
  assert.deepEqual(await afterwire.stats(file), runJson("stats", file));
  assert.deepEqual(await afterwire.trace(file, "missing.gif"), runJson("trace", file, "missing.gif"));
  assert.deepEqual(await afterwire.diff(file, other), runJson("diff", file, other));
  assert.deepEqual(await afterwire.secrets(file), runJson("secrets", file));
  assert.deepEqual(await afterwire.api([file, other]), runJson("api", file, other));
  assert.deepEqual(await afterwire.openapi(file), runJson("api", file, "--openapi"));
  const tickets = fixture("apps/graphene-django/train.har.gz");
  assert.equal(await afterwire.graphql(tickets), runJson("api", tickets, "--graphql").schema);
  assert.equal((await afterwire.list(tickets, { filter: "is:failed" }))[0].operation, "DeleteTicket");
  assert.match(await afterwire.curl(file, 5), /^curl /);
  assert.equal((await afterwire.body(file, 3, "response"))[1], "P".charCodeAt(0));
  assert.equal((await afterwire.exportHar(file, { filter: "is:failed" })).report.entries, 1);
  assert.doesNotMatch(await (await afterwire.sanitize(file)).har.text(), /CANARY-|ORDINARY-password/);

  const files = { "bookshop.proto": fixture("proto/bookshop.proto"), "money.proto": fixture("proto/money.proto") };
  const shown = await afterwire.show(fixture("grpc-web.mitm"), 11, { protobuf: { schema: { files } } });
  assert.equal(shown.response.message_type, "bookshop.v1.Book");
});

test("a source is a path, bytes, a blob or ranges, and a failure is the core's error", async (t) => {
  const [{ list, inspect, AfterwireError }, bytes] = [await load(t), fs.readFileSync(fixture("bookshop.har.zip"))];
  const ranges = { size: bytes.length, read: (offset, length) => bytes.subarray(offset, offset + length) };
  const expected = await list(fixture("bookshop.har.zip"), { sort: "time" });
  assert.ok(expected.length > 0);
  for (const source of [bytes, new Uint8Array(bytes).buffer, new Blob([bytes]), ranges]) {
    assert.deepEqual(await list(source, { sort: "time" }), expected);
  }
  await assert.rejects(inspect(Buffer.from("hello")), (error) => error instanceof AfterwireError && error.code === "invalid_request");
  await assert.rejects(list(bytes, { limit: "all" }), { message: "limit must be a whole number, 0 or more" });
});

test("its types admit right use, and refuse wrong use", (t) => {
  const source = `
    import { inspect, list } from "afterwire";
    const total: number = (await inspect("a.har", { detail: "summary" })).normalized_result.total_records;
    // @ts-expect-error
    await list("a.har", { sort: "colour", limit: total });`;
  assert.equal(typeErrors(install(t), source), "");
});

test("its types have every member that the core gives", (t) => {
  const source = `
    import { api, type Results } from "afterwire";
    const manifest: Results.Manifest = await api("a.har");
    // @ts-expect-error
    manifest.no_such_member;
    const ordinals: number[] = manifest.tools[0].record_ordinals;`;
  assert.equal(typeErrors(install(t), source), "");
});

test("a program that is typed against the release still compiles", (t) => {
  const project = install(t);
  const declarations = fs.readFileSync(fixture("released/0.1.0/npm.d.ts"), "utf8");
  project.write("released.d.ts", declarations);
  const typeNames = [...declarations.matchAll(/^export (?:interface|type) (\w+)/gm)].map(([, name]) => name);
  assert.ok(typeNames.includes("Shown"));
  const bothWays = (name) => `
    const to${name} = (value: now.${name}): released.${name} => value;
    const from${name} = (value: released.${name}): now.${name} => value;`;
  const source = `
    import * as now from "afterwire";
    import type * as released from "./released.js";
    const everyFunction: typeof released = now;
    ${typeNames.map(bothWays).join("")}`;
  assert.equal(typeErrors(project, source), "");
});

test("a bundle of it runs in a browser", async (t) => {
  const project = install(t);
  const entry = project.write("page.js", 'import { list } from "afterwire"; globalThis.list = list;');
  const { outputFiles } = await build({ entryPoints: [entry], bundle: true, format: "esm", write: false });
  const served = {
    "/": ["text/html", '<script type="module" src="page.js"></script>'],
    "/page.js": ["text/javascript", outputFiles[0].text],
    "/core_bg.wasm": ["application/wasm", fs.readFileSync(project.path("node_modules/afterwire/core_bg.wasm"))],
  };
  const server = http.createServer(({ url }, response) => {
    const [type, body] = served[url] ?? ["text/plain", ""];
    response.setHeader("content-type", type).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const browser = await launchChromium();
  t.after(() => browser.close().then(() => server.close()));
  const page = await browser.newPage();
  await page.goto(`http://127.0.0.1:${server.address().port}/`);
  const rows = await page.evaluate((text) => globalThis.list(new File([text], "a.har")), fs.readFileSync(file, "utf8"));
  assert.equal(rows.length, 26);
});
