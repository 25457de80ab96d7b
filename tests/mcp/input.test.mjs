import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import test from "node:test";

import { BINARY, connect, fixture, folder, retained } from "./support.mjs";

const [INSPECT, VIEW] = ["inspect_web_network_capture", "inspect_analysis_view"];

test("a bad argument is refused before its file is looked for, without a declared value", async (t) => {
  const server = await connect(t);
  const base = { capture_path: "/no/such/file", sensitive_values: ["hunter2"] };
  for (const [more, path] of [
    [{ format: "hunter2" }, "format"],
    [{ record_ordinals: ["hunter2"] }, "record_ordinals[0]"],
    [{ record_ordinals: [1, 1] }, "record_ordinals"],
    [{ evidence_output: "/tmp/x" }, "evidence_output"],
    [{ hunter2: 1 }, ""],
    [{ protobuf: [], record_ordinals: [0] }, "protobuf"],
    [{ detail: { summary: null } }, "detail"],
  ]) {
    const error = await server.refusal(INSPECT, { ...base, ...more });
    assert.deepEqual([error.code, error.details.issues[0].path], ["invalid_request", path]);
    assert.doesNotMatch(JSON.stringify(error), /hunter2|no\/such/);
  }
  await assert.rejects(server.raw("no_such_tool", {}), /no such tool/);
  await assert.rejects(server.raw(INSPECT, { capture_path: "\ud83d" }), /lone surrogate/);
});

test("a declared value in a path is in no error and no listing", async (t) => {
  const [server, files] = [await connect(t), folder(t)];
  const missing = await server.refusal(INSPECT, { capture_path: files.at("hunter2"), sensitive_values: ["hunter2"] });
  await server.retain(files.file("hunter2", fs.readFileSync(fixture("proxy.har"))), { sensitive_values: ["hunter2"] });
  assert.doesNotMatch(JSON.stringify([missing, await server.settings()]), /hunter2/);
});

test("a remedy names the tool's argument, not the command line's flag", async (t) => {
  const capture_path = folder(t).file("bare.har", '{"log": {"entries": [{}]}}');
  const error = await (await connect(t)).refusal(INSPECT, { capture_path });
  assert.match(error.remediation.action, /validation: "lenient"/);
});

test("roots confine captures, Evidence files, schemas, their imports and exports", async (t) => {
  const [inside, second, outside] = [folder(t), folder(t), folder(t)];
  const server = await connect(t, { args: ["--root", inside.root, "--root", second.root] });
  inside.copy("grpc-web.mitm");
  const [id, hidden] = [await server.retain("grpc-web.mitm"), outside.copy("proxy.har")];
  await server.call("export_evidence", { source: retained(id), output_path: second.at("out.json") });

  fs.symlinkSync(outside.root, inside.at("door"));
  const withSchema = (descriptor_set_path) => ({
    capture_path: "grpc-web.mitm",
    record_ordinals: [0],
    protobuf: { schema: { descriptor_set_path } },
  });
  for (const request of [
    ...[hidden, outside.at("absent"), "door/proxy.har", `../../../../..${hidden}`].map((capture_path) => [INSPECT, { capture_path }]),
    [INSPECT, withSchema(fixture("proto/bookshop.proto"))],
    [VIEW, { source: { kind: "evidence-file", path: hidden }, view: { kind: "capture" } }],
    ...[outside.at("out.json"), "door/out.json"].map((output_path) => ["export_evidence", { source: retained(id), output_path }]),
  ]) {
    assert.equal((await server.refusal(...request)).code, "access_denied", JSON.stringify(request));
  }
  outside.file("other.proto", 'syntax = "proto3";');
  const importing = inside.file("own.proto", 'syntax = "proto3"; import "door/other.proto";');
  assert.match((await server.refusal(INSPECT, withSchema(importing))).message, /does not compile/);
  assert.deepEqual(fs.readdirSync(outside.root), ["other.proto", "proxy.har"]);
});

test("no path reads the protocol's own input", async (t) => {
  const server = await connect(t);
  for (const capture_path of ["-", "/dev/stdin"]) {
    assert.equal((await server.refusal(INSPECT, { capture_path })).code, "invalid_request");
  }
});

test("malformed messages do not end the server, and its output is all protocol", () => {
  const message = (fields) => JSON.stringify({ jsonrpc: "2.0", ...fields });
  const junk = ["{", "[]", "\xff\xfe", message({ id: 90, result: {} }), message({ id: 91, method: "tools/call", params: 7 })];
  const lines = [
    ...junk,
    message({ id: 1, method: "initialize", params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "t", version: "1" } } }),
    message({ method: "notifications/initialized" }),
    ...junk,
    message({ id: 2, method: "tools/call", params: { name: INSPECT, arguments: { capture_path: fixture("proxy.har") } } }),
  ];
  const { status, stdout } = spawnSync(BINARY, ["mcp"], { input: Buffer.from(`${lines.join("\n")}\n`, "latin1") });
  const answers = `${stdout}`.trim().split("\n").map((line) => JSON.parse(line));
  assert.equal(status, 0);
  assert.ok(answers.every((answer) => answer.jsonrpc === "2.0"));
  assert.ok(answers.some((answer) => answer.error?.code === -32700));
  assert.equal(answers.find((answer) => answer.id === 2).result.isError, false);
});

test("a root that does not exist stops the server at once, on standard error", () => {
  const { status, stdout, stderr } = spawnSync(BINARY, ["mcp", "--json", "--root", "/no/such/folder"]);
  assert.deepEqual([status, `${stdout}`], [1, ""]);
  assert.match(`${stderr}`, /--root/);
});
