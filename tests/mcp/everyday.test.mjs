// The three everyday tools: what they cost an agent, the rules that they obey, and the captures that they keep open.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import test from "node:test";
import { setTimeout } from "node:timers/promises";

import { CREDENTIALS, FAILED_ORDINAL, shopVisit } from "./shop-visit.mjs";
import {
  BINARY,
  DIAGNOSE_TOOL,
  SEARCH_TOOL,
  SHOW_TOOL,
  connect,
  fixture,
  harWithContent,
  runJson,
  tempFolder,
} from "./support.mjs";

const MIB = 1 << 20;
const HAS_SANDBOX = execFileSync(BINARY, ["--version"], { encoding: "utf8" }).includes("engine: wasm");
const ENGINES = HAS_SANDBOX ? ["wasm", "native"] : ["native"];

/** A valid call of each tool, but for its `capture_path`. */
const CALLS = [
  [DIAGNOSE_TOOL, {}],
  [SEARCH_TOOL, {}],
  [SHOW_TOOL, { ordinal: 0 }],
];

function bytesOf(value) {
  return Buffer.byteLength(JSON.stringify(value));
}

/** The names of the files in a folder that a process has open, in order. Only Linux says. */
function openFiles(pid, folder) {
  const names = [];
  for (const descriptor of fs.readdirSync(`/proc/${pid}/fd`)) {
    try {
      const target = fs.readlinkSync(`/proc/${pid}/fd/${descriptor}`);
      if (target.startsWith(`${folder}/`)) names.push(target.slice(folder.length + 1));
    } catch {
      // It was closed since the listing.
    }
  }
  return names.sort();
}

/** How many bytes a process has read, from all files together. Only Linux says. */
function bytesRead(pid) {
  return Number(fs.readFileSync(`/proc/${pid}/io`, "utf8").match(/^rchar: (\d+)/)[1]);
}

const ONLY_LINUX = { skip: process.platform !== "linux" };

test("the cause of one failure among 1,000 calls takes two calls and under 6 kB", async (t) => {
  const server = await connect(t);
  assert.match(server.client.getInstructions(), /Begin with diagnose_capture/);
  const capture_path = tempFolder(t).write("visit.har", shopVisit());

  const diagnosis = await server.callUnchecked(DIAGNOSE_TOOL, { capture_path });
  const { calls, failed, findings } = JSON.parse(diagnosis.content[0].text);
  assert.deepEqual([calls, failed], [1000, 1]);
  const [cause] = findings;
  assert.equal(cause.rule, "server-error");
  assert.deepEqual(cause.record_ordinals, [FAILED_ORDINAL]);

  const shown = await server.callUnchecked(SHOW_TOOL, { capture_path, ordinal: cause.record_ordinals[0] });
  const record = JSON.parse(shown.content[0].text);
  assert.equal(record.status, 503);
  assert.match(record.response.body.text, /connection pool exhausted/);
  assert.ok(record.response.headers.includes("retry-after: 30"));
  assert.match(record.initiator.url, /chunk-1\.js$/);

  const bytes = bytesOf(diagnosis) + bytesOf(shown);
  t.diagnostic(`${bytesOf(diagnosis)} and ${bytesOf(shown)} bytes`);
  assert.ok(bytes < 6000, `${bytes} bytes`);
});

test("no answer has a planted credential, and no filter finds one", async (t) => {
  const server = await connect(t);
  const capture_path = tempFolder(t).write("visit.har", shopVisit());
  const answers = [
    await server.ask(DIAGNOSE_TOOL, { capture_path, limit: 100 }),
    await server.ask(SEARCH_TOOL, { capture_path, limit: 1000 }),
  ];
  for (const ordinal of [0, 1, 2, FAILED_ORDINAL]) {
    answers.push(await server.ask(SHOW_TOOL, { capture_path, ordinal, max_body_bytes: 50_000 }));
  }
  const text = JSON.stringify(answers);
  assert.match(text, /authorization: \[redacted: Bearer\]/);
  for (const credential of CREDENTIALS) {
    assert.ok(fs.readFileSync(capture_path, "utf8").includes(credential));
    assert.ok(!text.includes(credential), credential);
    const filter = `header:authorization=${credential} or header:cookie=${credential} or ${credential}`;
    assert.equal((await server.ask(SEARCH_TOOL, { capture_path, filter })).matched, 0);
  }
});

test("a search finds what `list` does, in a capture and in its Evidence", async (t) => {
  const server = await connect(t);
  const capture = fixture("bookshop.har");
  const evidence = tempFolder(t).write("evidence.json", JSON.stringify(runJson("inspect", capture)));
  const expected = runJson("list", capture, "status:404");
  for (const capture_path of [capture, evidence]) {
    const { records } = await server.ask(SEARCH_TOOL, { capture_path, filter: "status:404" });
    assert.deepEqual(
      records.map(({ ordinal, url }) => [ordinal, url]),
      [[expected.ordinal, expected.url]],
    );
    const record = await server.ask(SHOW_TOOL, { capture_path, ordinal: expected.ordinal });
    assert.equal(record.url, expected.url);
    const { findings } = await server.ask(DIAGNOSE_TOOL, { capture_path, filter: "status:404" });
    assert.ok(findings.some((finding) => finding.record_ordinals.includes(expected.ordinal)));
  }
});

test("a bad argument is refused before the file is looked for", async (t) => {
  const server = await connect(t);
  const refusals = [
    [DIAGNOSE_TOOL, { filter: "status:" }, "filter"],
    [SEARCH_TOOL, { filter: "(status:200" }, "filter"],
    [SEARCH_TOOL, { limit: 0 }, "limit"],
    [SHOW_TOOL, {}, "ordinal"],
    [SHOW_TOOL, { ordinal: 0, max_body_bytes: -1 }, "max_body_bytes"],
    [SHOW_TOOL, { ordinal: 0, reveal: true }, "reveal"],
  ];
  for (const [tool, args, path] of refusals) {
    const error = await server.callExpectingError(tool, { capture_path: "/no/such.har", ...args });
    assert.equal(error.code, "invalid_request");
    assert.equal(error.details.issues[0].path, path);
  }
});

test("roots and the rule against links hold, also for a capture that is open", async (t) => {
  const inside = tempFolder(t);
  const outside = tempFolder(t);
  const server = await connect(t, { args: ["--root", inside.root] });
  fs.symlinkSync(inside.copyFixture("proxy.har"), inside.path("link.har"));
  for (const [tool, args] of CALLS) {
    await server.ask(tool, { capture_path: "proxy.har", ...args });
    const beyondRoots = await server.callExpectingError(tool, { capture_path: fixture("proxy.har"), ...args });
    assert.equal(beyondRoots.code, "access_denied");
    const link = await server.callExpectingError(tool, { capture_path: "link.har", ...args });
    assert.match(link.message, /symbolic link/);
  }

  // The open file stays as it is, but its folder leaves the root.
  fs.mkdirSync(inside.path("case"));
  const capture_path = inside.write("case/a.har", harWithContent({ text: "a" }));
  await server.ask(SEARCH_TOOL, { capture_path });
  fs.renameSync(inside.path("case"), outside.path("case"));
  fs.symlinkSync(outside.path("case"), inside.path("case"));
  assert.equal((await server.callExpectingError(SEARCH_TOOL, { capture_path })).code, "access_denied");
});

test("an answer past the budget is refused with the argument that shortens it", async (t) => {
  const server = await connect(t);
  const capture_path = tempFolder(t).write("wide.har", harWithContent({ text: "x".repeat(300_000) }, 20));
  const whole = { capture_path, ordinal: 0, max_body_bytes: MIB };
  const error = await server.callExpectingError(SHOW_TOOL, whole);
  assert.equal(error.code, "resource_constraint");
  assert.match(error.remediation.action, /smaller max_body_bytes.*mcp\.response_bytes/);

  await server.settings({ mcp: { response_bytes: MIB } });
  assert.equal((await server.ask(SHOW_TOOL, whole)).response.body.text.length, 300_000);

  await server.settings({ mcp: { response_bytes: 500 } });
  const searchError = await server.callExpectingError(SEARCH_TOOL, { capture_path });
  assert.match(searchError.remediation.action, /smaller limit/);
  await server.ask(SEARCH_TOOL, { capture_path, limit: 1 });
});

test("characters that could hide text from a person are escaped", async (t) => {
  const server = await connect(t);
  const text = "a\u202eb\u009bc";
  const capture_path = tempFolder(t).write("controls.har", harWithContent({ text }));
  const result = await server.callUnchecked(SHOW_TOOL, { capture_path, ordinal: 0 });
  assert.ok(result.content[0].text.includes("a\\u202eb\\u009bc"));
  assert.equal(JSON.parse(result.content[0].text).response.body.text, text);
});

test("only the four captures that were used last stay open", ONLY_LINUX, async (t) => {
  const server = await connect(t);
  const files = tempFolder(t);
  for (const name of "abcde") files.write(name, harWithContent({ text: name }));
  for (const name of "abcdae") await server.ask(SEARCH_TOOL, { capture_path: files.path(name) });
  // A file that cannot be opened takes no other's place.
  await server.callExpectingError(SEARCH_TOOL, { capture_path: files.path("missing") });

  // A thread of its own closes the file, a moment after the answer.
  for (let tries = 0; tries < 100 && openFiles(server.pid, files.root).length > 4; tries++) await setTimeout(50);
  assert.deepEqual(openFiles(server.pid, files.root), [..."acde"]);
  const record = await server.ask(SHOW_TOOL, { capture_path: files.path("b"), ordinal: 0 });
  assert.equal(record.response.body.text, "b");
});

for (const engine of ENGINES) {
  const args = ["--engine", engine];

  test(`${engine}: a capture is read once, for calls side by side and after a refusal`, ONLY_LINUX, async (t) => {
    const server = await connect(t, { args });
    const capture_path = tempFolder(t).write("long.har", harWithContent({ text: "x".repeat(4000) }, 4000));
    const fileBytes = fs.statSync(capture_path).size;
    const show = (ordinal) => server.ask(SHOW_TOOL, { capture_path, ordinal });
    const before = bytesRead(server.pid);

    const records = await Promise.all([7, 8, 9].map(show));
    assert.deepEqual(
      records.map((record) => record.ordinal),
      [7, 8, 9],
    );
    const refusal = await server.callExpectingError(SHOW_TOOL, { capture_path, ordinal: 4000 });
    assert.match(refusal.remediation.action, /0 to 3999/);
    assert.equal((await server.ask(SEARCH_TOOL, { capture_path, filter: "method:GET" })).matched, 4000);

    const passes = (bytesRead(server.pid) - before) / fileBytes;
    assert.ok(passes >= 1 && passes < 2, `${passes} passes`);
  });

  test(`${engine}: a file that has changed is opened again`, async (t) => {
    const server = await connect(t, { args });
    const files = tempFolder(t);
    const capture_path = files.write("a.har", harWithContent({ text: "first" }));
    const body = async () => (await server.ask(SHOW_TOOL, { capture_path, ordinal: 0 })).response.body.text;
    assert.equal(await body(), "first");

    files.write("a.har", harWithContent({ text: "second" }));
    assert.equal(await body(), "second");
    fs.renameSync(files.write("b.har", harWithContent({ text: "third!" })), capture_path);
    assert.equal(await body(), "third!");

    fs.rmSync(capture_path);
    await server.callExpectingError(SEARCH_TOOL, { capture_path });
    files.write("a.har", harWithContent({ text: "fourth" }));
    assert.equal(await body(), "fourth");
  });

  test(`${engine}: a time-out or a cancellation costs one call`, async (t) => {
    const server = await connect(t, { args });
    const capture_path = tempFolder(t).write("long.har", harWithContent({ text: "" }, 100_000));
    const isAnswered = async () => assert.equal((await server.ask(SEARCH_TOOL, { capture_path })).matched, 100_000);

    // Its first report of progress shows that the call is at work.
    const controller = new AbortController();
    const options = { signal: controller.signal, onprogress: () => controller.abort() };
    await assert.rejects(server.callUnchecked(DIAGNOSE_TOOL, { capture_path }, options), /abort/i);
    await isAnswered();

    await server.settings({ capture: { timeout_ms: 1 } });
    const error = await server.callExpectingError(SEARCH_TOOL, { capture_path, filter: "header:a=b" });
    assert.equal(error.code, "provider_timeout");
    await server.settings({ capture: { timeout_ms: 0 } });
    await isAnswered();
  });
}

test("exhausted memory costs one call, and an open capture gets a new limit", { skip: !HAS_SANDBOX }, async (t) => {
  const server = await connect(t, { args: ["--memory-mib", "16"] });
  const capture_path = tempFolder(t).write("big.har", harWithContent({ text: "x".repeat(24 * MIB) }));
  const runsOutOfMemory = async () => {
    const error = await server.callExpectingError(SEARCH_TOOL, { capture_path });
    assert.equal(error.details.memory_mib, 16);
  };
  await runsOutOfMemory();
  await server.ask(SEARCH_TOOL, { capture_path: fixture("proxy.har") });

  await server.settings({ capture: { decoder_old_generation_mib: 256 } });
  assert.equal((await server.ask(SEARCH_TOOL, { capture_path })).matched, 1);
  await server.settings({ capture: { decoder_old_generation_mib: 16 } });
  await runsOutOfMemory();
});

test("an analyzer's findings join the diagnosis, the same on each call", { skip: !HAS_SANDBOX }, async (t) => {
  const args = ["--plugin", `${process.env.AFTERWIRE_PLUGINS}/audit.wasm`];
  const server = await connect(t, { args, env: { XDG_CACHE_HOME: tempFolder(t).root } });
  const call = { capture_path: fixture("bookshop.har"), limit: 100 };
  const first = await server.ask(DIAGNOSE_TOOL, call);
  assert.ok(first.findings.some((finding) => finding.plugin === "audit"));
  assert.deepEqual(await server.ask(DIAGNOSE_TOOL, call), first);
});
