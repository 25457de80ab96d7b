// An agent learns an application's state, exports a stand-in, and uses it.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { test } from "node:test";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

import { BINARY, cli, connect, fixture, folder, retained } from "./support.mjs";

const capture = fixture("library/train.har");

async function serve(t, ...words) {
  const child = spawn(BINARY, [...words, "--port", "0", "--json"]);
  t.after(() => child.kill());
  const { url } = JSON.parse(await once(child.stdout, "data"));
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StreamableHTTPClientTransport(new URL("/mcp", url)));
  t.after(() => client.close());
  return client;
}

test("the state and its coverage are those of the command line", async (t) => {
  const server = await connect(t);
  const id = await server.retain(capture, { validation: "lenient" });
  for (const kind of ["environment-state", "environment-coverage"]) {
    assert.deepEqual(await server.view(id, { kind }), cli("view", capture, kind).normalized_result);
  }
});

test("a bundle is written under a root, and never over anything", async (t) => {
  const [files, outside] = [folder(t), folder(t)];
  const server = await connect(t, { args: ["--root", files.root] });
  const source = retained(await server.retain(files.file("train.har", fs.readFileSync(capture)), { validation: "lenient" }));
  const dry = await server.call("export_environment_bundle", { source, dry_run: true });
  const report = await server.call("export_environment_bundle", { source, output_path: "bundle" });
  assert.deepEqual(report, { ...dry, output_path: files.at("bundle") });

  const code = async (more) => (await server.refusal("export_environment_bundle", { source, ...more })).code;
  assert.equal(await code({ output_path: "bundle" }), "invalid_request");
  assert.equal(await code({ output_path: outside.at("bundle") }), "access_denied");
  assert.equal(await code({}), "invalid_request");
  assert.deepEqual([fs.readdirSync(files.root), fs.readdirSync(outside.root)], [["bundle", "train.har"], []]);

  const client = await serve(t, "environment-serve", files.at("bundle/manifest.json"));
  assert.equal((await client.listTools()).tools.length, report.tools);
});

test("the tools of a stand-in read and write its state", async (t) => {
  const client = await serve(t, "serve", capture);
  const call = (name, args) => client.callTool({ name, arguments: args });
  const { structuredContent: created } = await call("post_authors", { body: { name: "Ada Brandt", country: "DE" } });
  assert.deepEqual([created.status, created.content_type, created.source], [201, "application/json", "state"]);
  assert.deepEqual((await call("get_authors", { country: "DE" })).structuredContent.body.results, [created.body]);

  const refused = await call("post_authors", { body: { name: "Bo", country: "SE", shoe: 44 } });
  assert.deepEqual([refused.isError, refused.structuredContent.source], [true, "refused"]);
  assert.equal((await call("get_authors", { shoe: 44 })).isError, true);
  await assert.rejects(call("get_shoes", {}), /no such tool/);
});
