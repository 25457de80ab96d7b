// The MCP server's limits on results, memory, time and retained Evidence. Passing one costs a call, never the server.

import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";

import {
  EXPORT_TOOL,
  INSPECT_TOOL,
  SETTINGS_TOOL,
  VIEW_TOOL,
  connect,
  fixture,
  harWithContent,
  readJson,
  retainedSource,
  tempFolder,
} from "./support.mjs";

const MIB = 1 << 20;

/** Writes a capture that takes seconds to inspect, and returns its path. */
function slowCapture(t) {
  return tempFolder(t).write("long.har", harWithContent({ text: "" }, 100_000));
}

test("a result past the budget is refused with the ways round it, and stays retained", async (t) => {
  const server = await connect(t);
  const files = tempFolder(t);
  // The default budget is 256 KiB.
  const capture = files.write("wide.har", harWithContent({ text: "x".repeat(300_000) }));
  const inspectionError = await server.callExpectingError(INSPECT_TOOL, { capture_path: capture });
  assert.equal(inspectionError.code, "resource_constraint");
  assert.match(inspectionError.remediation.action, /summary.*smaller page.*export_evidence/);

  const id = inspectionError.details.partial_evidence_id;
  const preview = await server.view(id, { kind: "capture" });
  assert.equal(preview.items[0].bytes, 300_000);
  const { record } = await server.view(id, { kind: "record", ordinal: 0, body_limit: 5 });
  assert.equal(record.response.body.text, "xxxxx");

  // A page that is too large is retained too. Its export is what a larger budget lets through.
  const completePage = { source: retainedSource(id), view: { kind: "capture", detail: "complete" } };
  const pageError = await server.callExpectingError(VIEW_TOOL, completePage);
  const source = retainedSource(pageError.details.partial_evidence_id);
  await server.call(EXPORT_TOOL, { source, output_path: files.path("page.json") });
  await server.settings({ mcp: { response_bytes: MIB } });
  assert.deepEqual(await server.call(VIEW_TOOL, completePage), readJson(files.path("page.json")));
});

test("a memory failure costs one call, and a settings update cures it", async (t) => {
  const server = await connect(t, { args: ["--memory-mib", "16"] });
  const earlierId = await server.retain(fixture("proxy.har"));
  const largeCapture = tempFolder(t).write("big.har", harWithContent({ text: "x".repeat(24 * MIB) }));
  const error = await server.callExpectingError(INSPECT_TOOL, { capture_path: largeCapture, detail: "summary" });
  assert.equal(error.code, "resource_constraint");
  assert.equal(error.details.memory_mib, 16);
  assert.match(error.remediation.action, /capture\.decoder_old_generation_mib with update_analysis_settings/);

  const earlierPage = await server.view(earlierId, { kind: "capture" });
  assert.ok(earlierPage.items.length > 0);

  const settings = await server.settings({ capture: { decoder_old_generation_mib: 256 } });
  assert.equal(settings.capture.decoder_old_generation_mib, 256);
  assert.match(await server.retain(largeCapture), /^ev_/);
});

test("records that were read before their protobuf ran out of memory are retained", async (t) => {
  const server = await connect(t, { args: ["--memory-mib", "16"] });
  const numberField = "\x08\x01";
  const text = Buffer.from(numberField.repeat(150_000)).toString("base64");
  const content = { mimeType: "application/protobuf", encoding: "base64", text };
  const capture = tempFolder(t).write("fields.har", harWithContent(content, 3));
  const error = await server.callExpectingError(INSPECT_TOOL, {
    capture_path: capture,
    record_ordinals: [2],
    detail: "summary",
  });
  assert.equal(error.details.memory_mib, 16);

  const page = await server.view(error.details.partial_evidence_id, { kind: "capture" });
  const ordinals = page.items.map((item) => item.ordinal);
  assert.deepEqual(ordinals, [2]);
  assert.equal(page.protobuf_coverage.status, "partial");
});

test("an update with one bad value changes nothing", async (t) => {
  const server = await connect(t);
  const before = await server.settings();
  assert.equal(before.capture.decoder_old_generation_mib, 192);
  assert.equal(before.mcp.response_bytes, 262144);
  for (const badValue of [7, 16385, -1, 1.5, "64"]) {
    const update = { capture: { decoder_old_generation_mib: badValue }, mcp: { response_bytes: 5000 } };
    const error = await server.callExpectingError(SETTINGS_TOOL, update);
    assert.equal(error.details.issues[0].path, "capture.decoder_old_generation_mib");
  }
  assert.deepEqual(await server.settings(), before);
});

test("a long call reports progress, holds up no other, and stops when it is cancelled", async (t) => {
  const server = await connect(t);
  const capture = slowCapture(t);
  const controller = new AbortController();
  const progressValues = [];
  let concurrentCall;

  // The first report starts another call. After the second, the long call is cancelled once that other has ended.
  function onprogress({ progress }) {
    progressValues.push(progress);
    if (progressValues.length === 1) concurrentCall = server.retain(fixture("proxy.har"));
    if (progressValues.length === 2) concurrentCall.then(() => controller.abort());
  }
  const options = { signal: controller.signal, onprogress };
  const longCall = server.callUnchecked(INSPECT_TOOL, { capture_path: capture, detail: "summary" }, options);
  await assert.rejects(longCall, /abort/i);

  let previousProgress = 0;
  for (const progress of progressValues) {
    assert.ok(progress > previousProgress);
    previousProgress = progress;
  }

  // Had the long call gone on, its Evidence would be retained by the time that a later, equal amount of work ends.
  const laterId = await server.retain(capture, { validation: "lenient" });
  const { retained } = await server.settings();
  const retainedIds = retained.map((item) => item.evidence_id);
  assert.deepEqual(retainedIds, [laterId, await concurrentCall]);
});

test("the deadline is also accepted as capture_timeout_ms", async (t) => {
  const server = await connect(t);
  const settings = await server.settings({ capture_timeout_ms: 45_000 });
  assert.equal(settings.capture.timeout_ms, 45_000);
});

test("a time-out costs one call", async (t) => {
  const server = await connect(t);
  await server.settings({ capture: { timeout_ms: 1 } });
  // It is not awaited yet: a call keeps the deadline that it started with, whatever is set meanwhile.
  const pendingRefusal = server.callExpectingError(INSPECT_TOOL, { capture_path: slowCapture(t), detail: "summary" });
  await server.settings({ capture: { timeout_ms: 60_000 } });
  assert.match(await server.retain(fixture("proxy.har")), /^ev_/);

  const error = await pendingRefusal;
  assert.equal(error.code, "provider_timeout");
  assert.equal(error.details.timeout_ms, 1);

  // 0 brings the default back.
  const settings = await server.settings({ capture: { timeout_ms: 0 } });
  assert.ok(settings.capture.timeout_grows_with_input);
});

test("the store evicts what was used longest ago, and says so", async (t) => {
  const server = await connect(t);
  const files = tempFolder(t);
  const writeCapture = (letter, bodyLength) => files.write(letter, harWithContent({ text: letter.repeat(bodyLength) }));
  const first = writeCapture("a", 100_000);
  const second = writeCapture("b", 100_000);
  const third = writeCapture("c", 100_000);

  // There is room for two, and the view makes the first the more recently used.
  await server.settings({ mcp: { retained_bytes: 250_000 } });
  const firstId = await server.retain(first);
  const secondId = await server.retain(second);
  await server.view(firstId, { kind: "capture" });

  const result = await server.callUnchecked(INSPECT_TOOL, { capture_path: third, detail: "summary" });
  const notice = JSON.parse(result.content[1].text);
  assert.deepEqual(notice.evicted, [secondId]);
  const viewError = await server.callExpectingError(VIEW_TOOL, {
    source: retainedSource(secondId),
    view: { kind: "capture" },
  });
  assert.equal(viewError.details.reason, "evicted");
  const { retained } = await server.settings();
  const retainedPaths = retained.map((item) => item.capture_path);
  assert.deepEqual(retainedPaths, [third, first]);

  const largerThanStore = writeCapture("d", 300_000);
  const error = await server.callExpectingError(INSPECT_TOOL, { capture_path: largerThanStore, detail: "summary" });
  assert.match(error.remediation.action, /retained_bytes/);
});

test("any number of views evicts no capture", async (t) => {
  const server = await connect(t);
  const idleId = await server.retain(fixture("proxy.har"));
  const viewedId = await server.retain(fixture("bookshop.har"));
  for (let limit = 1; limit <= 100; limit++) {
    await server.view(viewedId, { kind: "capture", limit });
  }
  const page = await server.view(idleId, { kind: "capture" });
  assert.equal(page.parent_evidence_id, idleId);
});

test("retained Evidence has no name on disk, so a kill leaves nothing", async (t) => {
  const temporaryFolder = tempFolder(t).root;
  const server = await connect(t, { env: { TMPDIR: temporaryFolder } });
  await server.retain(fixture("bookshop.har"));
  assert.deepEqual(fs.readdirSync(temporaryFolder), []);

  await new Promise((resolve) => {
    server.client.onclose = resolve;
    process.kill(server.pid, "SIGKILL");
  });
  assert.deepEqual(fs.readdirSync(temporaryFolder), []);
});
