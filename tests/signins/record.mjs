// Records the sign-ins named as arguments, or all, into fixtures/signins. `./x signins` runs this.

import assert from "node:assert/strict";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { gzipSync } from "node:zlib";
import { Backend, isListening } from "../journeys/backend.mjs";
import { withPage } from "../journeys/browser.mjs";
import { fixture, readJson, repository } from "../support.mjs";
import { search } from "./search.mjs";
import { Visitor } from "./visitor.mjs";
import { VISITS } from "./visits.mjs";

/** Where the applications are installed. */
const HOME = process.env.AFTERWIRE_SIGNINS;

/** An application may also use the next port. */
const PORT = 18740;
const ORIGIN = `http://127.0.0.1:${PORT}`;

const STATIC_TYPES = /^(image|font)\/|css|javascript/;

/** Takes out the bodies of static files, which are large and belong to others. */
function trim(har) {
  for (const { response } of har.log.entries) {
    if (!STATIC_TYPES.test(response.content.mimeType)) continue;
    delete response.content.text;
    delete response.content.encoding;
  }
}

/** The secrets that a server wrote to its log, as lines of `known`, a name and a value. */
function reportedSecrets(folder) {
  const log = fs.readFileSync(path.join(folder, "log"), "utf8");
  return [...log.matchAll(/^known\t(.+)\t(.+)$/gm)].map(([, name, value]) => [`server's ${name}`, value]);
}

async function record(name, { command, ready, typed, visit }) {
  // Beside node_modules, so that a server's imports are found.
  const folder = path.join(HOME, "npm", name);
  fs.rmSync(folder, { recursive: true, force: true });
  fs.cpSync(repository("tests/signins/servers"), folder, { recursive: true });
  for (const port of [PORT, PORT + 1]) assert(!(await isListening(port)), `port ${port} is in use`);

  const backend = new Backend(folder, HOME);
  const recordHar = { path: path.join(folder, "visit.har") };
  let visitor;
  try {
    await backend.start(ORIGIN + ready, command(PORT), typed);
    await withPage({ recordHar }, async (page) => {
      visitor = new Visitor(page, ORIGIN);
      for (const [variable, value] of Object.entries(typed)) visitor.learn(`typed ${variable}`, value);
      await visit(visitor, typed);
    });
  } finally {
    await backend.stop();
  }
  for (const [source, value] of reportedSecrets(folder)) visitor.learn(source, value);

  const har = readJson(recordHar.path);
  trim(har);
  const paths = [HOME, `${os.homedir()}/`].map((value) => ({ name: "path", value }));
  assert.deepEqual(search(har, paths), [], "the recording has a path of this machine");

  // What went only from server to server is not in a browser's recording.
  const all = [...visitor.known].map(([value, source]) => ({ name: source, value }));
  const known = search(har, all).map(({ places: _, ...secret }) => secret);
  fs.writeFileSync(fixture(`signins/${name}.har.gz`), gzipSync(JSON.stringify(har), { level: 9 }));
  fs.writeFileSync(fixture(`signins/${name}.known.json`), `${JSON.stringify(known, null, 2)}\n`);

  const unseen = all
    .filter((secret) => !known.some(({ value }) => value === secret.value))
    .map((secret) => secret.name);
  console.log(
    `${name}: ${har.log.entries.length} calls, ${known.length} secrets; not in it: ${unseen.join(", ") || "none"}`,
  );
}

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(VISITS);
for (const name of names) {
  assert(name in VISITS, `there is no sign-in ${name}: choose from ${Object.keys(VISITS).join(", ")}`);
  await record(name, VISITS[name]);
}
