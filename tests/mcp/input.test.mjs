// What the MCP server refuses: bad arguments, paths outside its roots, and malformed messages.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import test from "node:test";

import {
  BINARY,
  EXPORT_TOOL,
  INSPECT_TOOL,
  VIEW_TOOL,
  connect,
  fileSource,
  fixture,
  retainedSource,
  tempFolder,
} from "./support.mjs";

const JSON_RPC_PARSE_ERROR = -32700;

test("a bad argument is refused before its file is looked for, without a declared value", async (t) => {
  const server = await connect(t);
  const commonArgs = { capture_path: "/no/such/file", sensitive_values: ["hunter2"] };
  for (const [badArgs, blamedPath] of [
    [{ format: "hunter2" }, "format"],
    [{ record_ordinals: ["hunter2"] }, "record_ordinals[0]"],
    [{ record_ordinals: [1, 1] }, "record_ordinals"],
    [{ evidence_output: "/tmp/x" }, "evidence_output"],
    [{ hunter2: 1 }, ""],
    [{ protobuf: [], record_ordinals: [0] }, "protobuf"],
    [{ detail: { summary: null } }, "detail"],
  ]) {
    const error = await server.callExpectingError(INSPECT_TOOL, { ...commonArgs, ...badArgs });
    assert.equal(error.code, "invalid_request");
    assert.equal(error.details.issues[0].path, blamedPath);
    assert.doesNotMatch(JSON.stringify(error), /hunter2|no\/such/);
  }
  await assert.rejects(server.callUnchecked("no_such_tool", {}), /no such tool/);
  await assert.rejects(server.callUnchecked(INSPECT_TOOL, { capture_path: "\ud83d" }), /lone surrogate/);
});

test("a declared value in a path is in no error and no listing", async (t) => {
  const server = await connect(t);
  const files = tempFolder(t);
  const declared = { sensitive_values: ["hunter2"] };
  const missingFileError = await server.callExpectingError(INSPECT_TOOL, {
    capture_path: files.path("hunter2"),
    ...declared,
  });
  assert.doesNotMatch(JSON.stringify(missingFileError), /hunter2/);

  const capture = files.write("hunter2", fs.readFileSync(fixture("proxy.har")));
  await server.retain(capture, declared);
  assert.doesNotMatch(JSON.stringify(await server.settings()), /hunter2/);
});

test("a remedy names the tool's argument, not the command line's flag", async (t) => {
  const server = await connect(t);
  const capture = tempFolder(t).write("bare.har", '{"log": {"entries": [{}]}}');
  const error = await server.callExpectingError(INSPECT_TOOL, { capture_path: capture });
  assert.match(error.remediation.action, /validation: "lenient"/);
});

/** The arguments that inspect a record of `grpc-web.mitm`, in the first root, with the schema at `schemaPath`. */
function inspectionWithSchema(schemaPath) {
  return {
    capture_path: "grpc-web.mitm",
    record_ordinals: [0],
    protobuf: { schema: { descriptor_set_path: schemaPath } },
  };
}

test("roots confine captures, Evidence files, schemas, their imports and exports", async (t) => {
  const firstRoot = tempFolder(t);
  const secondRoot = tempFolder(t);
  const outside = tempFolder(t);
  const server = await connect(t, { args: ["--root", firstRoot.root, "--root", secondRoot.root] });

  // A relative path starts at the first root, and either root may be written to.
  firstRoot.copyFixture("grpc-web.mitm");
  const source = retainedSource(await server.retain("grpc-web.mitm"));
  await server.call(EXPORT_TOOL, { source, output_path: secondRoot.path("out.json") });

  const outsideCapture = outside.copyFixture("proxy.har");
  fs.symlinkSync(outside.root, firstRoot.path("door"));
  for (const [tool, args] of [
    [INSPECT_TOOL, { capture_path: outsideCapture }],
    [INSPECT_TOOL, { capture_path: outside.path("absent") }],
    [INSPECT_TOOL, { capture_path: "door/proxy.har" }],
    [INSPECT_TOOL, { capture_path: `../../../../..${outsideCapture}` }],
    [INSPECT_TOOL, inspectionWithSchema(fixture("proto/bookshop.proto"))],
    [VIEW_TOOL, { source: fileSource(outsideCapture), view: { kind: "capture" } }],
    [EXPORT_TOOL, { source, output_path: outside.path("out.json") }],
    [EXPORT_TOOL, { source, output_path: "door/out.json" }],
  ]) {
    const error = await server.callExpectingError(tool, args);
    assert.equal(error.code, "access_denied", JSON.stringify([tool, args]));
  }

  outside.write("other.proto", 'syntax = "proto3";');
  const importingSchema = firstRoot.write("own.proto", 'syntax = "proto3"; import "door/other.proto";');
  const error = await server.callExpectingError(INSPECT_TOOL, inspectionWithSchema(importingSchema));
  assert.match(error.message, /does not compile/);
  assert.deepEqual(fs.readdirSync(outside.root), ["other.proto", "proxy.har"]);
});

test("no path reads the protocol's own input", async (t) => {
  const server = await connect(t);
  for (const path of ["-", "/dev/stdin"]) {
    const error = await server.callExpectingError(INSPECT_TOOL, { capture_path: path });
    assert.equal(error.code, "invalid_request");
  }
});

/** The text of a JSON-RPC message with these members. */
function jsonRpc(members) {
  return JSON.stringify({ jsonrpc: "2.0", ...members });
}

test("malformed messages do not end the server, and its output is all protocol", () => {
  const malformed = [
    "{",
    "[]",
    "\xff\xfe",
    jsonRpc({ id: 90, result: {} }),
    jsonRpc({ id: 91, method: "tools/call", params: 7 }),
  ];
  const clientInfo = { name: "t", version: "1" };
  const inspection = { name: INSPECT_TOOL, arguments: { capture_path: fixture("proxy.har") } };
  const lines = [
    ...malformed,
    jsonRpc({ id: 1, method: "initialize", params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo } }),
    jsonRpc({ method: "notifications/initialized" }),
    ...malformed,
    jsonRpc({ id: 2, method: "tools/call", params: inspection }),
  ];
  // In Latin-1, `\xff\xfe` stays two bytes that are not UTF-8.
  const input = Buffer.from(`${lines.join("\n")}\n`, "latin1");
  const { status, stdout } = spawnSync(BINARY, ["mcp"], { input });
  assert.equal(status, 0);

  const outputLines = String(stdout).trim().split("\n");
  const responses = outputLines.map((line) => JSON.parse(line));
  assert.ok(responses.every((response) => response.jsonrpc === "2.0"));
  assert.ok(responses.some((response) => response.error?.code === JSON_RPC_PARSE_ERROR));
  const inspectionResponse = responses.find((response) => response.id === 2);
  assert.equal(inspectionResponse.result.isError, false);
});

test("a root that does not exist stops the server at once, on standard error", () => {
  const { status, stdout, stderr } = spawnSync(BINARY, ["mcp", "--json", "--root", "/no/such/folder"]);
  assert.equal(status, 1);
  assert.equal(String(stdout), "");
  assert.match(String(stderr), /--root/);
});
