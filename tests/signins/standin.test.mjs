// A stand-in made from a sanitized visit answers as well as one made from the original.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import fs from "node:fs";
import { test } from "node:test";
import { promisify } from "node:util";
import { fixture, repository, runJson, serveStandIn, tempFolder } from "../support.mjs";

/** The ten applications whose visits are sound, which are those with a `routes.json`. */
const APPLICATIONS = fs
  .readdirSync(fixture("apps"))
  .filter((name) => fs.existsSync(fixture(`apps/${name}/routes.json`)));

/** The scorer's result for each call of `probe`, on a new stand-in for `capture`. */
async function score(t, capture, probe) {
  const url = await serveStandIn(t, capture);
  const { stdout } = await promisify(execFile)("python3", [repository("tests/tools/fidelity"), probe, url, "--json"]);
  return JSON.parse(stdout).results;
}

test("the applications are there", () => assert.equal(APPLICATIONS.length, 10));

for (const name of APPLICATIONS) {
  test(`${name}: sanitize costs the stand-in no right answer`, async (t) => {
    const train = fixture(`apps/${name}/train.har.gz`);
    const probe = fixture(`apps/${name}/probe.har.gz`);
    const copy = tempFolder(t).path("copy.har");
    runJson("sanitize", train, "-o", copy);

    const before = await score(t, train, probe);
    const after = await score(t, copy, probe);
    const wereRight = after.filter(({ ordinal }) => before[ordinal].verdict === "right");
    const lost = wereRight.filter(({ verdict }) => verdict !== "right");
    assert(wereRight.length > 0);
    assert.deepEqual(lost, []);
    t.diagnostic(`${wereRight.length} right answers of ${before.length} kept`);
  });
}
