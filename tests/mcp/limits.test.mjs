import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";

import { connect, fixture, folder, har, retained } from "./support.mjs";

const [INSPECT, VIEW] = ["inspect_web_network_capture", "inspect_analysis_view"];

/** Takes seconds to inspect. */
const long = (files) => files.file("long.har", har({ text: "" }, 100_000));

test("a result past the budget is refused with the ways round it, and stays retained", async (t) => {
  const [server, files] = [await connect(t), folder(t)];
  const error = await server.refusal(INSPECT, { capture_path: files.file("wide.har", har({ text: "x".repeat(300_000) })) });
  assert.equal(error.code, "resource_constraint");
  assert.match(error.remediation.action, /summary.*smaller page.*export_evidence/);

  const id = error.details.partial_evidence_id;
  assert.equal((await server.view(id, { kind: "capture" })).items[0].bytes, 300_000);
  assert.equal((await server.view(id, { kind: "record", ordinal: 0, body_limit: 5 })).record.response.body.text, "xxxxx");
  const page = { source: retained(id), view: { kind: "capture", detail: "complete" } };
  const source = retained((await server.refusal(VIEW, page)).details.partial_evidence_id);
  await server.call("export_evidence", { source, output_path: files.at("page.json") });
  await server.settings({ mcp: { response_bytes: 1 << 20 } });
  assert.deepEqual(await server.call(VIEW, page), JSON.parse(fs.readFileSync(files.at("page.json"))));
});

test("a memory failure costs one call, and a settings update cures it", async (t) => {
  const server = await connect(t, { args: ["--memory-mib", "16"] });
  const [small, capture_path] = [await server.retain(fixture("proxy.har")), folder(t).file("big.har", har({ text: "x".repeat(24 << 20) }))];
  const error = await server.refusal(INSPECT, { capture_path, detail: "summary" });
  assert.deepEqual([error.code, error.details.memory_mib], ["resource_constraint", 16]);
  assert.match(error.remediation.action, /capture\.decoder_old_generation_mib with update_analysis_settings/);
  assert.ok((await server.view(small, { kind: "capture" })).items.length > 0);

  assert.equal((await server.settings({ capture: { decoder_old_generation_mib: 256 } })).capture.decoder_old_generation_mib, 256);
  assert.match(await server.retain(capture_path), /^ev_/);
});

test("records that were read before their protobuf ran out of memory are retained", async (t) => {
  const server = await connect(t, { args: ["--memory-mib", "16"] });
  const text = Buffer.from("\x08\x01".repeat(150_000)).toString("base64");
  const capture_path = folder(t).file("fields.har", har({ mimeType: "application/protobuf", encoding: "base64", text }, 3));
  const error = await server.refusal(INSPECT, { capture_path, record_ordinals: [2], detail: "summary" });
  const page = await server.view(error.details.partial_evidence_id, { kind: "capture" });
  assert.deepEqual([error.details.memory_mib, page.items.map((item) => item.ordinal)], [16, [2]]);
  assert.equal(page.protobuf_coverage.status, "partial");
});

test("an update with one bad value changes nothing", async (t) => {
  const server = await connect(t);
  const before = await server.settings();
  assert.deepEqual([before.capture.decoder_old_generation_mib, before.mcp.response_bytes], [192, 262144]);
  for (const decoder_old_generation_mib of [7, 16385, -1, 1.5, "64"]) {
    const update = { capture: { decoder_old_generation_mib }, mcp: { response_bytes: 5000 } };
    const error = await server.refusal("update_analysis_settings", update);
    assert.equal(error.details.issues[0].path, "capture.decoder_old_generation_mib");
  }
  assert.deepEqual(await server.settings(), before);
});

test("a long call reports progress, holds up no other, and stops when it is cancelled", async (t) => {
  const [server, capture_path] = [await connect(t), long(folder(t))];
  const [cancel, seen] = [new AbortController(), []];
  let beside;
  const onprogress = ({ progress }) => {
    beside ??= server.retain(fixture("proxy.har"));
    if (seen.push(progress) === 2) beside.then(() => cancel.abort());
  };
  await assert.rejects(server.raw(INSPECT, { capture_path, detail: "summary" }, { signal: cancel.signal, onprogress }), /abort/i);
  assert.ok(seen.every((progress, index) => progress > (seen[index - 1] ?? 0)));

  // Left running, it would be retained by the time that a later, equal amount of work ends.
  const later = await server.retain(capture_path, { validation: "lenient" });
  assert.deepEqual((await server.settings()).retained.map((own) => own.evidence_id), [later, await beside]);
});

test("a time-out costs one call", async (t) => {
  const server = await connect(t);
  await server.settings({ capture: { timeout_ms: 1 } });
  const late = server.refusal(INSPECT, { capture_path: long(folder(t)), detail: "summary" });
  await server.settings({ capture: { timeout_ms: 60_000 } });
  assert.match(await server.retain(fixture("proxy.har")), /^ev_/);
  assert.deepEqual([(await late).code, (await late).details.timeout_ms], ["provider_timeout", 1]);
  assert.ok((await server.settings({ capture: { timeout_ms: 0 } })).capture.timeout_grows_with_input);
});

test("the store evicts what was used longest ago, and says so", async (t) => {
  const [server, files] = [await connect(t), folder(t)];
  const [a, b, c] = ["a", "b", "c"].map((name) => files.file(name, har({ text: name.repeat(100_000) })));
  await server.settings({ mcp: { retained_bytes: 250_000 } });
  const [first, second] = [await server.retain(a), await server.retain(b)];
  await server.view(first, { kind: "capture" });

  const { content } = await server.raw(INSPECT, { capture_path: c, detail: "summary" });
  assert.deepEqual(JSON.parse(content[1].text).evicted, [second]);
  assert.equal((await server.refusal(VIEW, { source: retained(second), view: { kind: "capture" } })).details.reason, "evicted");
  assert.deepEqual((await server.settings()).retained.map((own) => own.capture_path), [c, a]);

  const error = await server.refusal(INSPECT, { capture_path: files.file("d", har({ text: "d".repeat(300_000) })), detail: "summary" });
  assert.match(error.remediation.action, /retained_bytes/);
});

test("any number of views evicts no capture", async (t) => {
  const server = await connect(t);
  const [idle, paged] = [await server.retain(fixture("proxy.har")), await server.retain(fixture("bookshop.har"))];
  for (let limit = 1; limit <= 100; limit++) await server.view(paged, { kind: "capture", limit });
  assert.equal((await server.view(idle, { kind: "capture" })).parent_evidence_id, idle);
});

test("retained Evidence has no name on disk, so a kill leaves nothing", async (t) => {
  const scratch = folder(t).root;
  const server = await connect(t, { env: { TMPDIR: scratch } });
  await server.retain(fixture("bookshop.har"));
  assert.deepEqual(fs.readdirSync(scratch), []);
  await new Promise((closed) => {
    server.client.onclose = closed;
    process.kill(server.pid, "SIGKILL");
  });
  assert.deepEqual(fs.readdirSync(scratch), []);
});
