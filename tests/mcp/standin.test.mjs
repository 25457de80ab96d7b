// An agent learns an application's state, exports a stand-in, and uses it.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { test } from "node:test";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

import { BINARY, BUNDLE_TOOL, connect, fixture, retainedSource, runJson, tempFolder } from "./support.mjs";

const LIBRARY = fixture("library/train.har");

/** Starts a stand-in with these arguments, and returns a client of its own MCP server. Both end with the test `t`. */
async function connectToStandIn(t, ...args) {
  const standIn = spawn(BINARY, [...args, "--port", "0", "--json"]);
  t.after(() => standIn.kill());
  const [announcement] = await once(standIn.stdout, "data");
  const { url } = JSON.parse(announcement);

  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StreamableHTTPClientTransport(new URL("/mcp", url)));
  t.after(() => client.close());
  return client;
}

test("the state and its coverage are those of the command line", async (t) => {
  const server = await connect(t);
  const id = await server.retain(LIBRARY, { validation: "lenient" });
  for (const kind of ["environment-state", "environment-coverage"]) {
    assert.deepEqual(await server.view(id, { kind }), runJson("view", LIBRARY, kind).normalized_result);
  }
});

test("a bundle is written under a root, and never over anything", async (t) => {
  const files = tempFolder(t);
  const outside = tempFolder(t);
  const server = await connect(t, { args: ["--root", files.root] });
  const capture = files.write("train.har", fs.readFileSync(LIBRARY));
  const source = retainedSource(await server.retain(capture, { validation: "lenient" }));

  const dryReport = await server.call(BUNDLE_TOOL, { source, dry_run: true });
  const report = await server.call(BUNDLE_TOOL, { source, output_path: "bundle" });
  assert.deepEqual(report, { ...dryReport, output_path: files.path("bundle") });

  for (const [destination, code] of [
    [{ output_path: "bundle" }, "invalid_request"],
    [{ output_path: outside.path("bundle") }, "access_denied"],
    [{}, "invalid_request"],
  ]) {
    const error = await server.callExpectingError(BUNDLE_TOOL, { source, ...destination });
    assert.equal(error.code, code);
  }
  assert.deepEqual(fs.readdirSync(files.root), ["bundle", "train.har"]);
  assert.deepEqual(fs.readdirSync(outside.root), []);

  const client = await connectToStandIn(t, "environment-serve", files.path("bundle/manifest.json"));
  const { tools } = await client.listTools();
  assert.equal(tools.length, report.tools);
});

test("the tools of a stand-in read and write its state", async (t) => {
  const client = await connectToStandIn(t, "serve", LIBRARY);
  const callTool = (name, args) => client.callTool({ name, arguments: args });

  const creation = await callTool("post_authors", { body: { name: "Ada Brandt", country: "DE" } });
  const created = creation.structuredContent;
  assert.equal(created.status, 201);
  assert.equal(created.content_type, "application/json");
  assert.equal(created.source, "state");

  const listing = await callTool("get_authors", { country: "DE" });
  assert.deepEqual(listing.structuredContent.body.results, [created.body]);

  // No recorded call has a `shoe`.
  const guessedWrite = await callTool("post_authors", { body: { name: "Bo", country: "SE", shoe: 44 } });
  assert.equal(guessedWrite.isError, false);
  assert.equal(guessedWrite.structuredContent.source, "estimate");
  assert.ok(guessedWrite.structuredContent.estimated.length > 0);

  const strictClient = await connectToStandIn(t, "serve", LIBRARY, "--no-estimates");
  const body = { name: "Bo", country: "SE", shoe: 44 };
  const refusedWrite = await strictClient.callTool({ name: "post_authors", arguments: { body } });
  assert.equal(refusedWrite.isError, true);
  assert.equal(refusedWrite.structuredContent.source, "refused");
  const refusedRead = await callTool("get_authors", { shoe: 44 });
  assert.equal(refusedRead.isError, true);
  await assert.rejects(callTool("get_shoes", {}), /no such tool/);
});
