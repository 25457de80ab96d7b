// `sanitize` on the real sign-ins in fixtures/signins, held against the secrets that their browser and servers knew.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import { test } from "node:test";
import { gunzipSync } from "node:zlib";
import { BINARY, fixture, readJson, runJson, tempFolder } from "../support.mjs";
import { search } from "./search.mjs";
import { VISITS } from "./visits.mjs";

const OPTIONS = [[], ["--keep-claims"]];

/** OAuth's `state` is the one known value that stays unless it is asked for, since a stand-in needs it. */
function isOauthState(secret) {
  return secret.name.endsWith(" state");
}

/** What a copy must still show of each call, so that an empty file does not pass. */
function outline(har) {
  return har.log.entries.map(({ request, response }) => ({
    method: request.method,
    status: response.status,
    hasRequestBody: Boolean(request.postData?.text),
    hasResponseBody: Boolean(response.content.text),
  }));
}

/** The exit status of the check for a commit hook. */
function checkStatus(capture) {
  return spawnSync(BINARY, ["secrets", capture, "--fail-on-found"]).status;
}

for (const name of Object.keys(VISITS)) {
  const capture = fixture(`signins/${name}.har.gz`);
  const original = JSON.parse(gunzipSync(fs.readFileSync(capture)));
  const known = readJson(fixture(`signins/${name}.known.json`));
  const credentials = known.filter((secret) => !isOauthState(secret));

  test(`${name}: the search finds each known secret in the original`, () => {
    assert(known.some((secret) => secret.name.startsWith("typed ")));
    assert.equal(search(original, known).length, known.length);
  });

  for (const options of OPTIONS) {
    test(`${name}: ${["sanitize", ...options].join(" ")} leaves each call and no credential`, (t) => {
      const path = tempFolder(t).path("copy.har");
      const report = runJson("sanitize", capture, "-o", path, ...options);
      const copy = readJson(path);
      assert.deepEqual(search(copy, credentials), []);
      assert.deepEqual(search(report, known), []);
      assert.deepEqual(outline(copy), outline(original));
      assert.equal(checkStatus(capture), 1);
      assert.equal(checkStatus(path), 0);
    });
  }

  if (known.some(isOauthState)) {
    test(`${name}: the report says that OAuth's state is left, and the option that it names takes it out`, (t) => {
      const path = tempFolder(t).path("copy.har");
      const report = execFileSync(BINARY, ["sanitize", capture, "-o", path], { encoding: "utf8" });
      assert.match(report, /URL state +--secret-name state$/m);
      runJson("sanitize", capture, "-o", path, "--secret-name", "state");
      assert.deepEqual(search(readJson(path), known), []);
    });
  }
}
