// Chromium meets each fault of `cases.mjs` under three recorders, and `diagnose` must give the reason that the browser gave.
//
// To look at one case, set AFTERWIRE_CASES to a regular expression for its name.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import fs from "node:fs";
import { test } from "node:test";
import { promisify } from "node:util";

import { BINARY, readJson, tempFolder } from "../support.mjs";
import { CASES, PLANTED, plantedTokenParts, visitNumber, visitsOf } from "./cases.mjs";
import { FINDINGS, limitOf } from "./expected.mjs";
import { cookieReason } from "./reasons.mjs";
import { recordWithAfterwire, recordWithMitmproxy, recordWithPlaywright } from "./recorders.mjs";
import { serve } from "./servers.mjs";

/** Runs the binary, and returns what it prints, once that is seen to hold no planted credential. */
async function run(...words) {
  const { stdout, stderr } = await promisify(execFile)(BINARY, words, { maxBuffer: 1 << 30 });
  for (const secret of [PLANTED, ...plantedTokenParts]) assert.ok(!(stdout + stderr).includes(secret), `a credential in: ${words}`);
  return stdout;
}

/** Whether a busy machine alone could bring a finding about. */
function isAboutThisMachine({ rule, likely }) {
  return rule === "slow-server" || (rule === "queued" && likely);
}

/** The findings about the calls in `file`, each with the `urls` of its records among `entries`. */
async function diagnose(file, entries) {
  const { findings } = JSON.parse(await run("diagnose", file, "--json"));
  const urlsOf = ({ record_ordinals }) => record_ordinals.map((ordinal) => entries[ordinal].request.url);
  const aboutCalls = findings.filter((finding) => !isAboutThisMachine(finding) && !isNoteOnRecorder(finding));
  return aboutCalls.map((finding) => ({ ...finding, urls: [finding, ...(finding.consequences ?? [])].flatMap(urlsOf) }));
}

/** Whether it only tells what our recorder does not keep: facts about credentials, or a body that the browser dropped. */
function isNoteOnRecorder({ rule, severity, message }) {
  return rule === "capture-incomplete" && severity === "info" && /^(A recorded visit|The recorder)/.test(message);
}

/** Runs the other commands that tell of causes and credentials, only for `run` to search their output. */
async function searchOtherOutputs(file, findings) {
  const shown = findings.flatMap((finding) => finding.record_ordinals).slice(0, 2);
  await Promise.all([run("diagnose", file), run("diagnose", file, "--markdown")]);
  // `show` prints bodies, and the answer that hands out a token has it in its body.
  const isAboutCookies = findings.some(({ rule }) => rule.startsWith("cookie-"));
  if (isAboutCookies) await Promise.all(shown.map((ordinal) => run("show", file, String(ordinal))));
}

/** Asserts that `findings` are what the browser's `reasons` for the visit call for, as far as `recorder` can show them. */
function checkFindings(findings, { visit, reasons, recorder }) {
  const { fault, hasFault } = visit;
  const limit = hasFault && limitOf(recorder, fault);
  const report = JSON.stringify(findings, null, 2);
  const rules = findings.map(({ rule }) => rule);
  if (!hasFault || limit?.found === null) return assert.deepEqual(rules, [], report);

  const blamed = reasons.filter(({ reason }) => reason === fault.reason);
  const [rule, words] = FINDINGS[blamed[0].reason];
  assert.deepEqual(rules, [limit?.found.rule ?? rule], report);
  const [finding] = findings;
  if (limit) return assert.equal(finding.likely ?? false, limit.found.likely ?? false, report);

  assert.match(finding.message, words);
  assert.ok(blamed.some(({ url }) => finding.urls.includes(url)), `${report} lacks ${blamed[0].url}`);
  // The cookie, the method, the header or the origin at fault. Of several origins none is.
  const { detail } = blamed[0];
  if (detail && !detail.includes(",")) assert.ok(finding.message.includes(detail), `${report} lacks ${detail}`);
  if (fault.consequence) {
    assert.deepEqual(finding.consequences?.map((consequence) => consequence.rule), [FINDINGS[fault.consequence][0]], report);
  }
}

/** The verdicts that `afterwire record` kept in `entry`, worded as `reasons.mjs` does. */
function keptReasons({ request, response }) {
  const cookies = (message, kind) =>
    (message._blockedCookies ?? []).flatMap(({ name, reasons }) => reasons.map((reason) => [`${kind}:${cookieReason(reason)}`, name]));
  const { _corsError, _blockedReason, _error } = response;
  const failure = _corsError ? [`cors:${_corsError.corsError}`, _corsError.failedParameter] : [_blockedReason ?? _error];
  const all = [failure, ...cookies(response, "set-cookie"), ...cookies(request, "cookie")];
  return all.filter(([reason]) => reason).map(([reason, detail]) => ({ url: request.url, reason, detail }));
}

function title(recorder, name, { fault, hasFault }) {
  if (!hasFault) return `${name} gets no finding`;
  const limit = limitOf(recorder, fault);
  return limit ? `${name} gets nothing false, and no more, since ${limit.because}` : `${name} gets the browser's reason`;
}

test("faults that Chromium meets", async (t) => {
  const folder = tempFolder(t);
  const chosen = new RegExp(process.env.AFTERWIRE_CASES ?? "");
  const visits = visitsOf(CASES.filter(({ name }) => chosen.test(name)));
  const network = await serve(t, folder, visits);

  // Our recorder mostly waits for the network to settle, so all record at once.
  const scenarioOf = (hasFault) => visits.filter((visit) => visit.hasFault === hasFault);
  const outcomes = await Promise.allSettled([
    recordWithPlaywright(t, folder, network, visits),
    recordWithMitmproxy(t, folder, network, visits),
    recordWithAfterwire(folder, network, scenarioOf(true), "faults"),
    recordWithAfterwire(folder, network, scenarioOf(false), "twins"),
  ]);
  for (const { reason } of outcomes) assert.ifError(reason);
  const [direct, proxied, ...scenarios] = outcomes.map(({ value }) => value);

  const ours = await Promise.all(
    scenarios.map(async (file) => {
      const entries = readJson(file).normalized_result.records.map((record) => record.reported);
      return { file, entries, findings: await diagnose(file, entries) };
    }),
  );

  await t.test("a recorded visit has no credential outside its bodies, and no finding that spans two faults", async () => {
    for (const { file, entries, findings } of ours) {
      const withoutBodies = JSON.stringify(entries, (name, value) => (name === "text" ? null : value));
      assert.ok(!withoutBodies.includes(PLANTED));
      await searchOtherOutputs(file, []);
      for (const { urls, message } of findings) assert.equal(new Set(urls.map(visitNumber)).size, 1, message);
    }
  });

  for (const visit of visits) {
    const { fault, hasFault, number } = visit;
    const { reasons } = direct[number];

    await t.test(visit.name, async (t) => {
      const expected = hasFault ? [fault.reason, fault.consequence].filter(Boolean).sort() : [];
      const namesOf = (given) => [...new Set(given.map(({ reason }) => reason))].sort();
      assert.deepEqual(namesOf(reasons), expected, "what the browser said");
      // Behind a proxy, a fault of the network is the proxy's to meet.
      if (!visit.name.startsWith("network-")) assert.deepEqual(namesOf(proxied[number].reasons), expected, "what it said behind the proxy");

      for (const [recorder, name, file, har] of [
        ["playwright", "Playwright's HAR", direct[number].har, direct[number].har],
        ["mitmproxy", "mitmproxy's HAR", proxied[number].har, proxied[number].har],
        ["mitmproxy", "mitmproxy's file of flows", proxied[number].flows, proxied[number].har],
      ]) {
        await t.test(title(recorder, name, visit), async () => {
          const findings = await diagnose(file, readJson(har).log.entries);
          checkFindings(findings, { visit, reasons, recorder });
          if (hasFault && fs.readFileSync(file).includes(PLANTED)) await searchOtherOutputs(file, findings);
        });
      }

      await t.test(title("afterwire", "our own recording", visit), () => {
        const { entries, findings } = ours[hasFault ? 0 : 1];
        const isOfVisit = (url) => visitNumber(url) === number;
        const kept = entries.filter(({ request }) => isOfVisit(request.url)).flatMap(keptReasons);
        for (const { url, reason, detail } of reasons.filter(({ isVerdict }) => isVerdict)) {
          const isKept = kept.some((other) => other.url === url && other.reason === reason && other.detail === detail);
          assert.ok(isKept, `${reason} is not among ${JSON.stringify(kept)}`);
        }
        checkFindings(findings.filter(({ urls }) => urls.some(isOfVisit)), { visit, reasons, recorder: "afterwire" });
      });
    });
  }
});
