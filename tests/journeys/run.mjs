// Records a visit to each real front end, and runs another test on its backend, on Playwright's replay and on the stand-in.
//
//     node tests/journeys/run.mjs [JOURNEY...] [TARGET...]
//
// A journey is a module in `journeys/`. It has `origins`, `prepare` and `start` for its backend, its `visit`, and the
// `steps` of its test. Starting data and recordings are made once, and made again when those functions change.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import readline from "node:readline";
import { BINARY, repository } from "../support.mjs";
import { Backend, HOME, isListening } from "./backend.mjs";
import { withPage } from "./browser.mjs";

const JOURNEYS = fs.readdirSync(repository("tests/journeys/journeys")).map((file) => path.parse(file).name);

/** Matches the URLs that are no script, style sheet, font or image. */
const NO_ASSET = /^(?!.*\.(js|css|woff2?|svg|png|ico)\b)/;

/** What a test runs against. Each gives the names of the steps that failed. */
const TARGETS = {
  backend(journey) {
    // With this as its probe, `environment-compare` shows which calls a stand-in answers otherwise.
    const recordHar = { path: path.join(journey.folder, "test.har"), content: "embed", urlFilter: NO_ASSET };
    return withBackend(journey, () => withPage({ recordHar }, (page) => runSteps(journey, page)));
  },

  async routeFromHAR(journey) {
    await assertStopped(journey);
    return withPage({}, async (page) => {
      await page.context().routeFromHAR(journey.recording, { notFound: "abort" });
      return runSteps(journey, page);
    });
  },

  async "stand-in"(journey) {
    await assertStopped(journey);
    return withStandIn(journey, (server) => {
      // Chromium keeps loopback from a proxy unless it is told otherwise.
      const proxy = { server, bypass: "<-loopback>" };
      return withPage({ proxy }, (page) => runSteps(journey, page));
    });
  },
};

/** Makes the file or folder `output` with `make`, unless it was made by the same `source` before. */
async function keep(output, source, make) {
  const stamp = `${output}.source`;
  if (fs.existsSync(stamp) && fs.readFileSync(stamp, "utf8") === source) return;
  for (const stale of [stamp, output]) fs.rmSync(stale, { recursive: true, force: true });
  await make();
  fs.writeFileSync(stamp, source);
}

/** Runs `work` while the backend runs on a copy of its starting data. */
async function withBackend(journey, work) {
  const folder = path.join(journey.folder, "running");
  fs.rmSync(folder, { recursive: true, force: true });
  fs.cpSync(journey.seed, folder, { recursive: true });
  const backend = new Backend(folder);
  try {
    await journey.start(backend);
    return await work();
  } finally {
    await backend.stop();
  }
}

async function record(journey) {
  await keep(journey.seed, `${journey.prepare}`, async () => {
    fs.mkdirSync(journey.seed, { recursive: true });
    const backend = new Backend(journey.seed);
    await journey.prepare(backend).finally(() => backend.stop());
  });
  await keep(journey.recording, `${journey.prepare}${journey.visit}`, () => {
    const recordHar = { path: journey.recording, content: "embed" };
    const visit = async (page) => {
      // A route turns the cache off. Playwright's replay could do nothing with a recorded 304.
      await page.route("**", (route) => route.continue());
      await journey.visit(page);
    };
    return withBackend(journey, () => withPage({ recordHar }, visit));
  });
}

async function assertStopped(journey) {
  for (const origin of journey.origins) assert.ok(!(await isListening(new URL(origin).port)), `${origin} is in use`);
}

/** Runs `work` with the URL of a stand-in of the visit, and keeps its journal. */
async function withStandIn(journey, work) {
  const child = spawn(BINARY, ["serve", journey.recording, "--port", "0"], { stdio: ["ignore", "ignore", "pipe"] });
  try {
    const [line] = await once(readline.createInterface(child.stderr), "line");
    const url = line.match(/http:\S+/)?.[0] ?? assert.fail(line);
    const result = await work(url);
    const journal = await fetch(`${url}/_afterwire/requests`);
    fs.writeFileSync(path.join(journey.folder, "journal.json"), await journal.text());
    return result;
  } finally {
    child.kill();
  }
}

/** Runs every step, also after one has failed. */
async function runSteps(journey, page) {
  const failed = [];
  for (const [name, step] of Object.entries(journey.steps)) {
    try {
      await step(page);
      console.log(`  ok      ${name}`);
    } catch (error) {
      failed.push(name);
      console.log(`  FAILED  ${name}: ${error.message.split("\n").slice(0, 3).join(" ")}`);
      await page.screenshot({ path: path.join(journey.folder, `${name}.png`) }).catch(() => {});
    }
  }
  return failed;
}

/** Those of `names` that the command line has, or all of them if it has none. */
function chosen(names) {
  const given = names.filter((name) => process.argv.includes(name));
  return given.length > 0 ? given : names;
}

const known = [...JOURNEYS, ...Object.keys(TARGETS)];
for (const word of process.argv.slice(2)) assert.ok(known.includes(word), `${word} is none of ${known.join(", ")}`);

const scores = {};
for (const name of chosen(JOURNEYS)) {
  const folder = path.join(HOME, name);
  const files = { folder, seed: path.join(folder, "seed"), recording: path.join(folder, "visit.har") };
  const journey = { ...(await import(`./journeys/${name}.mjs`)), ...files };
  await assertStopped(journey);
  await record(journey);
  const count = Object.keys(journey.steps).length;
  scores[name] = { steps: count };
  for (const target of chosen(Object.keys(TARGETS))) {
    console.log(`${name} on ${target}`);
    const failed = await TARGETS[target](journey);
    scores[name][target] = count - failed.length;
    // The replay is only there to compare with.
    if (failed.length > 0 && target !== "routeFromHAR") process.exitCode = 1;
  }
}
console.table(scores);
