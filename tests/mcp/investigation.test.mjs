import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";

import Ajv from "ajv/dist/2020.js";

import { cli, connect, fixture, folder, retained } from "./support.mjs";

const INSPECT = "inspect_web_network_capture";

test("the tool list is small, annotated, and warns of captured content", async (t) => {
  const { tools } = await (await connect(t)).client.listTools();
  const byName = Object.fromEntries(tools.map((tool) => [tool.name, tool]));
  assert.ok(JSON.stringify(tools).length < 24_000);
  assert.deepEqual(Object.keys(byName), [INSPECT, "inspect_analysis_view", "update_analysis_settings", "export_evidence", "export_environment_bundle"]);
  assert.deepEqual(tools.map((tool) => tool.annotations.readOnlyHint), [true, true, false, false, false]);
  assert.ok(tools.every(({ annotations }) => annotations.openWorldHint === false && annotations.destructiveHint === false));
  assert.match(byName[INSPECT].description, /summary.*inspect_analysis_view.*untrusted/);
  assert.match(byName.inspect_analysis_view.description, /untrusted/);
  assert.doesNotMatch(JSON.stringify(tools), /reveal/);
});

test("the schemas admit what the tools take, and no more", async (t) => {
  const { tools } = await (await connect(t)).client.listTools();
  const [inspect, view] = tools.map((tool) => new Ajv().compile(tool.inputSchema));
  assert.ok(inspect({ capture_path: "/a", format: "har", record_ordinals: [2, 0], protobuf: { framing: "grpc" } }));
  assert.ok(!inspect({ capture_path: "/a", reveal: true }));
  assert.ok(!inspect({ capture_path: "/a", format: "pcap" }));
  const source = retained("ev_0");
  assert.ok(view({ source, view: { kind: "qlog", facet: "ranges", trace_index: 0, stream_id: "0", direction: "sent" } }));
  assert.ok(!view({ source, view: { kind: "capture", facet: "ranges" } }));
});

test("a summary leads to pages, a record and the API, after the file is gone", async (t) => {
  const [server, path] = [await connect(t), folder(t).copy("bookshop.har")];
  const [whole, rows] = [cli("inspect", path), cli("view", path, '{"kind": "capture", "limit": 1000}')];
  const id = await server.retain(path);
  fs.rmSync(path);

  const items = [];
  for (let offset = 0; offset !== null; ) {
    const page = await server.view(id, { kind: "capture", offset, limit: 7 });
    items.push(...page.items);
    offset = page.coverage.next_offset;
  }
  assert.deepEqual(items, rows.normalized_result.items);
  const last = whole.normalized_result.records.at(-1);
  assert.deepEqual((await server.view(id, { kind: "capture", detail: "complete", offset: last.ordinal })).items, [last]);
  assert.equal((await server.view(id, { kind: "record", ordinal: 3 })).record.url, items[3].url);
  assert.ok((await server.view(id, { kind: "api-surface" })).groups.length > 3);
  assert.ok((await server.view(id, { kind: "environment-manifest" })).tools.length > 1);
});

test("the everyday questions are views, and answer as the commands do", async (t) => {
  const [server, a, b] = [await connect(t), fixture("bookshop.har"), fixture("proxy.har")];
  const [id, other] = [await server.retain(a), await server.retain(b)];
  assert.deepEqual((await server.view(id, { kind: "stats" })).failures, cli("stats", a).failures);
  assert.deepEqual((await server.view(id, { kind: "trace", value: "ada.quill" })).items, cli("trace", a, "ada.quill").items);
  assert.ok((await server.view(id, { kind: "secrets" })).items.some((finding) => finding.kind === "password"));
  for (const source of [retained(other), { kind: "evidence-file", path: b }]) {
    assert.deepEqual((await server.view(id, { kind: "diff", other: source, offset: 2, limit: 3 })).items, cli("diff", a, b).items.slice(2, 5));
  }
  const list = { kind: "list", filter: "method:POST", sort: "time" };
  const { items } = await server.view(id, list);
  assert.ok(items.length > 1 && items.every((row) => row.method === "POST"));
  assert.deepEqual((await server.view(id, { ...list, offset: 1 })).items, items.slice(1));
  const error = await server.refusal("inspect_analysis_view", { source: retained(id), view: { kind: "list", filter: "a methd:GET" } });
  assert.equal(error.details.column, 3);
});

test("protobuf and qlog facts outlast their files", async (t) => {
  const [server, files] = [await connect(t), folder(t)];
  const schema = { descriptor_set_path: fixture("proto/bookshop.proto") };
  const grpc = await server.retain(files.copy("grpc-web.mitm"), { record_ordinals: [1, 0], protobuf: { schema } });
  const qlog = await server.retain(files.copy("loss.qlog"), { format: "qlog" });
  const streams = { kind: "qlog", facet: "streams", trace_index: 0 };
  const expected = cli("view", files.at("loss.qlog"), JSON.stringify(streams)).normalized_result.items;
  for (const name of fs.readdirSync(files.root)) fs.rmSync(files.at(name));

  const fields = { kind: "protobuf", collection: "fields", field_numbers: [1] };
  const { items } = await server.view(grpc, fields);
  assert.ok(items.length > 2 && items.every((field) => field.number === 1 && field.schema_name));
  assert.deepEqual((await server.view(grpc, { ...fields, offset: 1 })).items, items.slice(1));
  assert.deepEqual((await server.view(qlog, streams)).items, expected);
  assert.ok(expected.some((stream) => stream.repeated_bytes !== "0"));
});

test("the command line and MCP give the same Evidence", async (t) => {
  const [server, files] = [await connect(t), folder(t)];
  await server.settings({ mcp: { response_bytes: 8 << 20 } });
  for (const name of ["bookshop.har", "weather.saz", "varied.mitm", "loss.qlog"]) {
    const [capture_path, saved] = [fixture(name), files.at(`${name}.json`)];
    const evidence = cli("inspect", capture_path, "--lenient", "--evidence-output", saved);
    assert.deepEqual(await server.call(INSPECT, { capture_path, validation: "lenient" }), evidence);
    for (const source of [retained(evidence.evidence_id), { kind: "inline", evidence }, { kind: "evidence-file", path: saved }]) {
      const page = await server.call("inspect_analysis_view", { source, view: { kind: "capture" } });
      assert.deepEqual(page, cli("view", saved, "capture"));
    }
  }
});

test("no credential is in any answer", async (t) => {
  const server = await connect(t);
  const { entries } = JSON.parse(fs.readFileSync(fixture("proxy.har"))).log;
  const headers = entries.flatMap((entry) => entry.request.headers);
  const secrets = headers.filter(({ name }) => /authorization/i.test(name)).map(({ value }) => value.split(" ")[1]);
  const id = await server.retain(fixture("proxy.har"));
  const views = [{ kind: "capture", detail: "complete" }, ...entries.map((_, ordinal) => ({ kind: "record", ordinal }))];
  const answers = JSON.stringify(await Promise.all(views.map((view) => server.view(id, view))));
  assert.ok(secrets.length > 0 && secrets.every((secret) => !answers.includes(secret)));
});

test("an export is the Evidence whole, and never replaces a file", async (t) => {
  const [server, files] = [await connect(t), folder(t)];
  const evidence = cli("inspect", fixture("proxy.har"));
  const id = await server.retain(fixture("proxy.har"));
  const sources = [retained(id), { kind: "inline", evidence }, { kind: "evidence-file", path: files.at("0.json") }];
  for (const [index, source] of sources.entries()) {
    const output_path = files.at(`${index}.json`);
    assert.deepEqual(await server.call("export_evidence", { source, output_path }), { evidence_id: id, output_path });
    assert.deepEqual(cli("inspect", output_path), evidence);
  }

  fs.symlinkSync(files.at("absent"), files.at("link"));
  for (const output_path of [files.file("notes", "mine"), files.at("link")]) {
    const error = await server.refusal("export_evidence", { source: retained(id), output_path });
    assert.equal(error.details.issues[0].path, "output_path");
  }
  const forged = { kind: "inline", evidence: { ...evidence, confidence: "inferred" } };
  const error = await server.refusal("export_evidence", { source: forged, output_path: files.at("forged.json") });
  assert.equal(error.code, "evidence_integrity_mismatch");
  assert.equal(fs.readFileSync(files.at("notes"), "utf8"), "mine");
  assert.deepEqual(fs.readdirSync(files.root), ["0.json", "1.json", "2.json", "link", "notes"]);
});

test("a summary's own id is refused as a source, with the way to its parent", async (t) => {
  const server = await connect(t);
  const { evidence_id } = await server.call(INSPECT, { capture_path: fixture("proxy.har"), detail: "summary" });
  const error = await server.refusal("inspect_analysis_view", { source: retained(evidence_id), view: { kind: "capture" } });
  assert.match(error.remediation.action, /parent_evidence_id/);
});

test("a plugin that the server is started with gives findings", async (t) => {
  const args = ["--plugin", `${process.env.AFTERWIRE_PLUGINS}/audit.wasm`];
  const [server, bare] = [await connect(t, { args, env: { XDG_CACHE_HOME: folder(t).root } }), await connect(t)];
  const { items } = await server.view(await server.retain(fixture("bookshop.har")), { kind: "findings" });
  assert.ok(items.some((own) => own.plugin === "audit" && own.record_ordinals.length > 0));
  const source = { kind: "evidence-file", path: fixture("bookshop.har") };
  assert.equal((await bare.refusal("inspect_analysis_view", { source, view: { kind: "findings" } })).code, "unsupported_target");
});
