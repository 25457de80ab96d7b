// An agent investigates a capture through the MCP server, and gets the answers that the command line gives.

import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";

import Ajv from "ajv/dist/2020.js";

import {
  BUNDLE_TOOL,
  DIAGNOSE_TOOL,
  EXPORT_TOOL,
  INSPECT_TOOL,
  SEARCH_TOOL,
  SETTINGS_TOOL,
  SHOW_TOOL,
  VIEW_TOOL,
  connect,
  fileSource,
  fixture,
  inlineSource,
  readJson,
  retainedSource,
  runJson,
  tempFolder,
} from "./support.mjs";

test("the tool list is annotated, and warns of captured content", async (t) => {
  const server = await connect(t);
  const { tools } = await server.client.listTools();
  assert.doesNotMatch(JSON.stringify(tools), /reveal/);

  const names = tools.map((tool) => tool.name);
  const readers = [DIAGNOSE_TOOL, SEARCH_TOOL, SHOW_TOOL, INSPECT_TOOL, VIEW_TOOL];
  assert.deepEqual(names, [...readers, SETTINGS_TOOL, EXPORT_TOOL, BUNDLE_TOOL]);
  const readOnlyHints = tools.map((tool) => tool.annotations.readOnlyHint);
  assert.deepEqual(readOnlyHints, [true, true, true, true, true, false, false, false]);
  for (const { annotations } of tools) {
    assert.equal(annotations.openWorldHint, false);
    assert.equal(annotations.destructiveHint, false);
  }

  for (const { description } of tools.slice(0, readers.length)) assert.match(description, /untrusted/);
  assert.match(tools[names.indexOf(INSPECT_TOOL)].description, /summary.*inspect_analysis_view/);
});

test("the tool list is no longer than that of release 0.1.0, which had three tools fewer", async (t) => {
  const releasedBytes = [
    [[], 17_187],
    [["--allow-record"], 20_519],
  ];
  for (const [args, limit] of releasedBytes) {
    const server = await connect(t, { args });
    const bytes = Buffer.byteLength(JSON.stringify(await server.client.listTools()));
    assert.ok(bytes <= limit, `${bytes} bytes, against ${limit}`);
  }
});

test("the schemas admit what the tools take, and no more", async (t) => {
  const server = await connect(t);
  const { tools } = await server.client.listTools();
  // Every schema must compile, though only some are tried.
  const admits = Object.fromEntries(tools.map((tool) => [tool.name, new Ajv().compile(tool.inputSchema)]));
  const { [INSPECT_TOOL]: admitsInspection, [VIEW_TOOL]: admitsView } = admits;
  assert.ok(admits[SEARCH_TOOL]({ capture_path: "/a", filter: "is:failed", limit: 5, offset: 5 }));
  assert.ok(admits[SHOW_TOOL]({ capture_path: "/a", ordinal: 0, max_body_bytes: 0 }));
  assert.ok(!admits[SHOW_TOOL]({ capture_path: "/a" }));

  const inspection = { capture_path: "/a", format: "har", record_ordinals: [2, 0], protobuf: { framing: "grpc" } };
  assert.ok(admitsInspection(inspection));
  assert.ok(!admitsInspection({ capture_path: "/a", reveal: true }));
  assert.ok(!admitsInspection({ capture_path: "/a", format: "charles" }));

  const source = retainedSource("ev_0");
  const rangesView = { kind: "qlog", facet: "ranges", trace_index: 0, stream_id: "0", direction: "sent" };
  assert.ok(admitsView({ source, view: rangesView }));
  assert.ok(!admitsView({ source, view: { kind: "capture", facet: "ranges" } }));
});

/** The items of the `capture` view of retained Evidence, read seven to a page. */
async function itemsOfAllPages(server, evidenceId) {
  const items = [];
  let offset = 0;
  while (offset !== null) {
    const page = await server.view(evidenceId, { kind: "capture", offset, limit: 7 });
    items.push(...page.items);
    offset = page.coverage.next_offset;
  }
  return items;
}

test("a summary leads to pages, a record and the API, after the file is gone", async (t) => {
  const server = await connect(t);
  const capture = tempFolder(t).copyFixture("bookshop.har");
  const expectedRecords = runJson("inspect", capture).normalized_result.records;
  const expectedItems = runJson("view", capture, '{"kind": "capture", "limit": 1000}').normalized_result.items;
  const id = await server.retain(capture);
  fs.rmSync(capture);

  const items = await itemsOfAllPages(server, id);
  assert.deepEqual(items, expectedItems);

  const lastRecord = expectedRecords.at(-1);
  const lastPage = await server.view(id, { kind: "capture", detail: "complete", offset: lastRecord.ordinal });
  assert.deepEqual(lastPage.items, [lastRecord]);

  const { record } = await server.view(id, { kind: "record", ordinal: 3 });
  assert.equal(record.url, items[3].url);

  const surface = await server.view(id, { kind: "api-surface" });
  assert.ok(surface.groups.length > 3);
  const manifest = await server.view(id, { kind: "environment-manifest" });
  assert.ok(manifest.tools.length > 1);
});

test("the everyday questions are views, and answer as the commands do", async (t) => {
  const server = await connect(t);
  const capture = fixture("bookshop.har");
  const otherCapture = fixture("proxy.har");
  const id = await server.retain(capture);
  const otherId = await server.retain(otherCapture);

  const stats = await server.view(id, { kind: "stats" });
  assert.deepEqual(stats.failures, runJson("stats", capture).failures);

  const trace = await server.view(id, { kind: "trace", value: "ada.quill" });
  assert.deepEqual(trace.items, runJson("trace", capture, "ada.quill").items);

  const secrets = await server.view(id, { kind: "secrets" });
  assert.ok(secrets.items.some((finding) => finding.kind === "password"));

  const differences = runJson("diff", capture, otherCapture).items;
  for (const other of [retainedSource(otherId), fileSource(otherCapture)]) {
    const page = await server.view(id, { kind: "diff", other, offset: 2, limit: 3 });
    assert.deepEqual(page.items, differences.slice(2, 5));
  }

  const postsView = { kind: "list", filter: "method:POST", sort: "time" };
  const posts = await server.view(id, postsView);
  assert.ok(posts.items.length > 1);
  assert.ok(posts.items.every((row) => row.method === "POST"));
  const laterPosts = await server.view(id, { ...postsView, offset: 1 });
  assert.deepEqual(laterPosts.items, posts.items.slice(1));

  const misspeltView = { kind: "list", filter: "a methd:GET" };
  const error = await server.callExpectingError(VIEW_TOOL, { source: retainedSource(id), view: misspeltView });
  assert.equal(error.details.column, 3);
});

test("protobuf and qlog facts outlast their files", async (t) => {
  const server = await connect(t);
  const files = tempFolder(t);
  const grpcCapture = files.copyFixture("grpc-web.mitm");
  const qlogCapture = files.copyFixture("loss.qlog");
  const schema = { descriptor_set_path: fixture("proto/bookshop.proto") };
  const grpcId = await server.retain(grpcCapture, { record_ordinals: [1, 0], protobuf: { schema } });
  const qlogId = await server.retain(qlogCapture, { format: "qlog" });
  const streamsView = { kind: "qlog", facet: "streams", trace_index: 0 };
  const expectedStreams = runJson("view", qlogCapture, JSON.stringify(streamsView)).normalized_result.items;
  fs.rmSync(grpcCapture);
  fs.rmSync(qlogCapture);

  const fieldsView = { kind: "protobuf", collection: "fields", field_numbers: [1] };
  const fields = await server.view(grpcId, fieldsView);
  assert.ok(fields.items.length > 2);
  assert.ok(fields.items.every((field) => field.number === 1 && field.schema_name));
  const laterFields = await server.view(grpcId, { ...fieldsView, offset: 1 });
  assert.deepEqual(laterFields.items, fields.items.slice(1));

  const streams = await server.view(qlogId, streamsView);
  assert.deepEqual(streams.items, expectedStreams);
  assert.ok(expectedStreams.some((stream) => stream.repeated_bytes !== "0"));
});

test("the command line and MCP give the same Evidence", async (t) => {
  const server = await connect(t);
  const files = tempFolder(t);
  await server.settings({ mcp: { response_bytes: 8 << 20 } });
  for (const name of ["bookshop.har", "weather.saz", "varied.mitm", "loss.qlog"]) {
    const capture = fixture(name);
    const evidenceFile = files.path(`${name}.json`);
    const evidence = runJson("inspect", capture, "--lenient", "--evidence-output", evidenceFile);
    assert.deepEqual(await server.call(INSPECT_TOOL, { capture_path: capture, validation: "lenient" }), evidence);

    const expectedPage = runJson("view", evidenceFile, "capture");
    for (const source of [retainedSource(evidence.evidence_id), inlineSource(evidence), fileSource(evidenceFile)]) {
      const page = await server.call(VIEW_TOOL, { source, view: { kind: "capture" } });
      assert.deepEqual(page, expectedPage);
    }
  }
});

test("no credential is in any answer", async (t) => {
  const server = await connect(t);
  const capture = fixture("proxy.har");
  const { entries } = readJson(capture).log;
  const headers = entries.flatMap((entry) => entry.request.headers);
  const authorizations = headers.filter((header) => /authorization/i.test(header.name));
  // The token comes after the scheme, as in `Bearer abc`.
  const tokens = authorizations.map((header) => header.value.split(" ")[1]);
  assert.ok(tokens.length > 0);

  const id = await server.retain(capture);
  const recordViews = entries.map((_entry, ordinal) => ({ kind: "record", ordinal }));
  const views = [{ kind: "capture", detail: "complete" }, ...recordViews];
  const answers = await Promise.all(views.map((view) => server.view(id, view)));
  const answersText = JSON.stringify(answers);
  for (const token of tokens) {
    assert.ok(!answersText.includes(token));
  }
});

test("an export is the Evidence whole, and never replaces a file", async (t) => {
  const server = await connect(t);
  const files = tempFolder(t);
  const evidence = runJson("inspect", fixture("proxy.har"));
  const id = await server.retain(fixture("proxy.har"));

  // The last source is the file that the first export writes.
  const sources = [retainedSource(id), inlineSource(evidence), fileSource(files.path("0.json"))];
  for (const [index, source] of sources.entries()) {
    const outputPath = files.path(`${index}.json`);
    const report = await server.call(EXPORT_TOOL, { source, output_path: outputPath });
    assert.deepEqual(report, { evidence_id: id, output_path: outputPath });
    assert.deepEqual(runJson("inspect", outputPath), evidence);
  }

  const notes = files.write("notes", "mine");
  const danglingLink = files.path("link");
  fs.symlinkSync(files.path("absent"), danglingLink);
  for (const outputPath of [notes, danglingLink]) {
    const error = await server.callExpectingError(EXPORT_TOOL, { source: retainedSource(id), output_path: outputPath });
    assert.equal(error.details.issues[0].path, "output_path");
  }

  const forged = inlineSource({ ...evidence, confidence: "inferred" });
  const error = await server.callExpectingError(EXPORT_TOOL, {
    source: forged,
    output_path: files.path("forged.json"),
  });
  assert.equal(error.code, "evidence_integrity_mismatch");
  assert.equal(fs.readFileSync(notes, "utf8"), "mine");
  assert.deepEqual(fs.readdirSync(files.root), ["0.json", "1.json", "2.json", "link", "notes"]);
});

test("a summary's own id is refused as a source, with the way to its parent", async (t) => {
  const server = await connect(t);
  const summary = await server.call(INSPECT_TOOL, { capture_path: fixture("proxy.har"), detail: "summary" });
  const source = retainedSource(summary.evidence_id);
  const error = await server.callExpectingError(VIEW_TOOL, { source, view: { kind: "capture" } });
  assert.match(error.remediation.action, /parent_evidence_id/);
});

test("a plugin that the server is started with gives findings", async (t) => {
  const capture = fixture("bookshop.har");
  const args = ["--plugin", `${process.env.AFTERWIRE_PLUGINS}/audit.wasm`];
  const withPlugin = await connect(t, { args, env: { XDG_CACHE_HOME: tempFolder(t).root } });
  const id = await withPlugin.retain(capture);
  const findings = await withPlugin.view(id, { kind: "findings" });
  assert.ok(findings.items.some((finding) => finding.plugin === "audit" && finding.record_ordinals.length > 0));

  const withoutPlugin = await connect(t);
  const error = await withoutPlugin.callExpectingError(VIEW_TOOL, {
    source: fileSource(capture),
    view: { kind: "findings" },
  });
  assert.equal(error.code, "unsupported_target");
});
