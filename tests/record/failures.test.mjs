// Visits that go wrong, and those of a person. `ended` checks each time that the browser and its profile are gone.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import Ajv from "ajv/dist/2020.js";

import { html, listen, repository, requested, runJson, start, tempFolder } from "./support.mjs";

test("a failed step is named with its selector, and what was recorded is kept", async (t) => {
  const { url } = await listen(t, () => html("<input><button disabled>Save</button>"));
  const steps = [{ action: "fill", selector: "input", value: "" }, { action: "click", selector: "button" }];
  const { status, error, stored, entry } = await start(t, { start_url: url, steps }, {
    words: ["--timeout-ms", "4000"],
  }).ended;
  assert.deepEqual([status, error.message], [1, "step 2 (click `button`) failed: after 4000 ms, the element is disabled"]);
  assert.deepEqual([error.details.issues[0].path, error.details.partial_evidence_id], ["steps[1]", JSON.parse(stored).evidence_id]);
  assert.equal(entry("/").response.status, 200);
});

test("Ctrl-C ends the browser and keeps what was recorded", async (t) => {
  const { url, server } = await listen(t, (_, { pathname }) => (pathname === "/" ? html("<img src=/never>") : null));
  const { child, ended } = start(t, { start_url: url, steps: [{ action: "wait", ms: 600_000 }] });
  await requested(server, "/never");
  child.kill("SIGINT");
  const { status, error, entries } = await ended;
  assert.deepEqual([status, error.code, entries[0].request.url], [1, "cancelled", `${url}/`]);
});

test("a person's visit is recorded until the last window closes", async (t) => {
  // A test has no display. So this wrapper makes the browser headless, and lets the page close its own window.
  const launch = 'exec chromium --headless --blink-settings=allowScriptsToCloseWindows=true "$@"';
  const browser = tempFolder(t).write("browser", `#!/bin/sh\ncase "$*" in *--headless*) exit 1;; esac\n${launch}`);
  fs.chmodSync(browser, 0o755);
  const { url } = await listen(t, () => html('<script>fetch("/?key=made-up-key").then(() => window.close())</script>'));
  const words = ["--url", url, "--browser", browser, "--secret", "KEY", "--allow-origin", url];
  const { status, entries, stored } = await start(t, null, { words, env: { KEY: "made-up-key" } }).ended;
  assert.equal(status, 0);
  assert.ok(entries.some(({ request }) => request.url === `${url}/?key=REDACTED-1`) && !stored.includes("made-up"));
});

test("without a browser, the error says what to install", async (t) => {
  const { url } = await listen(t, () => html(""));
  const { error, stored } = await start(t, { start_url: url }, {
    words: ["--browser", tempFolder(t).path("none")],
  }).ended;
  assert.deepEqual([error.code, stored], ["provider_unavailable", null]);
  assert.match(error.remediation.action, /Install Chromium/);
});

test("a browser that ends at once is reported in its own last words", async (t) => {
  const { url } = await listen(t, () => html(""));
  const browser = tempFolder(t).write("browser", "#!/bin/sh\nprintf 'one\\ntwo\\nthree\\n' >&2");
  fs.chmodSync(browser, 0o755);
  const { error } = await start(t, { start_url: url }, { words: ["--browser", browser] }).ended;
  assert.deepEqual([error.code, error.message], ["provider_unavailable", `${browser} did not start: it said "two three"`]);
});

test("a faulty scenario is refused at its place, before any request", async (t) => {
  const { url } = await listen(t, () => assert.fail("a request was made"));
  const step = (only) => ({ steps: [only] });
  for (const [changes, place] of [
    [{ start_url: "file:///" }, "start_url"],
    [{ allowed_origins: [] }, "allowed_origins"],
    [{ allowed_origins: [url, "http://*.invalid"] }, "allowed_origins[1]"],
    [{ allowed_origins: [`${url}/app`] }, "allowed_origins[0]"],
    [{ secrets: { key: "made-up-value" } }, "secrets.key"],
    [{ network_content: { bodies: true } }, "network_content.bodies"],
    [step({ action: "hover" }), "steps[0].action"],
    [step({ action: "click" }), "steps[0].selector"],
    [step({ action: "goto", url: "javascript:0" }), "steps[0].url"],
    [step({ action: "fill", selector: "a" }), "steps[0]"],
    [step({ action: "fill", selector: "a", secret: "b" }), "steps[0].secret"],
    [step({ action: "press", key: "Return" }), "steps[0].key"],
    [step({ action: "wait", ms: 1e9 }), "steps[0].ms"],
  ]) {
    const { error } = await start(t, { start_url: url, ...changes }).ended;
    assert.equal(error.details.issues[0].path, place);
    assert.doesNotMatch(JSON.stringify(error), /made-up/);
  }
});

test("the published schema is the binary's, and takes the manual's scenario", () => {
  const read = (name) => fs.readFileSync(repository(`docs/${name}`), "utf8");
  const schema = JSON.parse(read("scenario.schema.json"));
  assert.deepEqual(runJson("record", "--schema"), schema);
  const check = new Ajv().compile(schema);
  const scenario = JSON.parse(read("recording.md").match(/```json\n(.*?)```/s)[1]);
  assert.deepEqual([check(scenario), check({ ...scenario, steps: [{ action: "click" }] })], [true, false]);
});
