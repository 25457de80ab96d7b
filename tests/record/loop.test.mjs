// Record an application, stop it, and use its stand-in from the same page.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { test } from "node:test";

import { BINARY, connect, listen, record, runJson, tempFolder } from "./support.mjs";
import { tasks } from "./tasks/server.mjs";

const PASSWORD = 'made up "pass" & wörd';
const SESSION = "made-up-session-4417";

const shows = (list) => ({ action: "wait_for", selector: `ul[data-shows="${list}"]` });
const show = (value) => ({ action: "select", selector: "#show", value });
const type = (selector, value, key = "Enter") => [{ action: "fill", selector, value }, { action: "press", key }];
const add = (title) => type("#new input", title);
const rename = (old, title) => type(`[title=${old}] .title`, title);
const click = (title, part) => ({ action: "click", selector: `[title=${title}] ${part}` });

const visit = (start_url, ...steps) => ({
  start_url,
  secrets: { password: "TASKS_PASSWORD" },
  steps: [
    { action: "fill", selector: "[name=user]", value: "demo" },
    { action: "fill", selector: "[name=password]", secret: "password" },
    { action: "click", selector: "#login button" },
    ...steps.flat(),
  ],
});

test("a recorded application is replaced by its stand-in for another scenario", async (t) => {
  const application = await listen(t, tasks(PASSWORD, SESSION));
  const first = visit(
    application.url,
    [show("Open"), show("Done"), show("All"), ...add("Test"), ...add("Ship")],
    [click("Write", "[type=checkbox]"), ...rename("Test", "Check"), click("Review", "button")],
    shows("Plan!,Write!,Check,Ship"),
  );
  const { file, stored, entry } = await record(t, first, { env: { TASKS_PASSWORD: PASSWORD } });
  application.stop();
  assert.doesNotMatch(stored, /made.up/);
  assert.equal(entry("/api/login").request.postData.text, '{"user":"demo","password":"REDACTED-1"}');

  const outputs = tempFolder(t);
  assert.match(JSON.stringify(runJson("show", file, "0")), /<title>Tasks/);
  assert.equal(runJson("api", file).tools.length, 5);
  assert.ok(runJson("export", file, "-o", outputs.path("copy.har")).entries > 12);
  assert.deepEqual(runJson("environment-build", file, outputs.path("bundle")).coverage.writes.withheld, []);

  const standIn = spawn(BINARY, ["serve", file, "--port", "0", "--json"]);
  t.after(() => standIn.kill());
  const second = visit(
    JSON.parse(await once(standIn.stdout, "data")).url,
    [shows("Plan!,Write,Review"), click("Plan", "button"), ...add("Rest"), ...rename("Write", "Draft")],
    [click("Rest", "[type=checkbox]"), shows("Draft,Review,Rest!"), show("Open"), shows("Draft,Review")],
  );
  await record(t, second, { env: { TASKS_PASSWORD: "any other password" } });
});

test("an agent can record only where that was allowed, and views what it recorded", async (t) => {
  const names = async ({ client }) => (await client.listTools()).tools.map(({ name }) => name);
  const plain = await connect(t);
  assert.ok(!(await names(plain)).includes("capture_browser_scenario"));
  await assert.rejects(plain.callUnchecked("capture_browser_scenario", {}), /no such tool/);

  const server = await connect(t, { args: ["--allow-record"], env: { ...process.env, TASKS_PASSWORD: PASSWORD } });
  assert.ok((await names(server)).includes("capture_browser_scenario"));
  const { url } = await listen(t, tasks(PASSWORD, SESSION));
  const evidence = await server.call("capture_browser_scenario", visit(url));
  assert.doesNotMatch(JSON.stringify(evidence), /made.up/);
  const manifest = await server.view(evidence.evidence_id, { kind: "environment-manifest" });
  assert.deepEqual([manifest.parent_operation, manifest.artifact], ["capture_browser_scenario", {}]);

  const steps = [{ action: "click", selector: "p:" }];
  const { message, details } = await server.callExpectingError("capture_browser_scenario", { start_url: url, steps });
  assert.equal(message, "step 1 (click `p:`) failed: the selector is not CSS");
  assert.equal((await server.view(details.partial_evidence_id, { kind: "list" })).items[0].url, `${url}/`);
});
