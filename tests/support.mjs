// What all of the JavaScript tests share: the binary, the fixtures, and folders that are removed afterwards.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

/** The path of the binary under test. `tests/e2e/scripts.rs` sets the variable. */
export const BINARY = process.env.AFTERWIRE;

/** Node's default of 1 MiB is too little for Evidence. */
const MAX_OUTPUT_BYTES = 1 << 30;

/** Makes a path from the root of the repository absolute. */
export function repository(name) {
  return fileURLToPath(new URL(`../${name}`, import.meta.url));
}

/** The path of a file in `fixtures/`. */
export function fixture(name) {
  return repository(`fixtures/${name}`);
}

/** Reads a file that holds one JSON document. */
export function readJson(file) {
  return JSON.parse(fs.readFileSync(file));
}

/** Runs the binary with these arguments and `--json`, and returns the document that it prints. Throws if it fails. */
export function runJson(...args) {
  const stdout = execFileSync(BINARY, [...args, "--json"], { maxBuffer: MAX_OUTPUT_BYTES });
  return JSON.parse(stdout);
}

/** Serves a stand-in for `capture` until the test `t` ends, and returns its URL. Its authority is its own. */
export async function serveStandIn(t, capture) {
  const env = { ...process.env, XDG_DATA_HOME: tempFolder(t).root };
  const child = spawn(BINARY, ["serve", capture, "--port", "0"], { env, stdio: ["ignore", "ignore", "pipe"] });
  t.after(() => child.kill());
  const [firstLine] = await once(createInterface(child.stderr), "line");
  const url = firstLine.match(/http:\S+$/);
  if (!url) throw new Error(firstLine);
  return url[0];
}

/** Makes an empty folder, which is removed when the test `t` ends. */
export function tempFolder(t) {
  const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "afterwire-test-")));
  t.after(() => fs.rmSync(root, { recursive: true }));

  /** The path of `name` in the folder, whether it exists or not. */
  function pathOf(name) {
    return path.join(root, name);
  }

  /** Writes a file, and returns its path. */
  function write(name, content) {
    fs.writeFileSync(pathOf(name), content);
    return pathOf(name);
  }

  /** Copies the fixture `name` into the folder, and returns the copy's path. */
  function copyFixture(name) {
    return write(name, fs.readFileSync(fixture(name)));
  }

  return { root, path: pathOf, write, copyFixture };
}

/** The text of a valid HAR with `copies` equal entries. `content` has members for their `response.content`. */
export function harWithContent(content, copies = 1) {
  const { log } = readJson(fixture("bookshop.har"));
  const [firstEntry] = log.entries;
  const response = { ...firstEntry.response, headers: [], content: { size: 0, mimeType: "text/plain", ...content } };
  const entryText = JSON.stringify({ ...firstEntry, response });

  // The entry is serialized once and repeated as text, since there may be 100,000 copies.
  const entriesText = Array(copies).fill(entryText).join(",");
  const withoutEntries = JSON.stringify({ log: { ...log, entries: [] } });
  // A function keeps `replace` from giving a meaning to any `$` in the entries.
  return withoutEntries.replace('"entries":[]', () => `"entries":[${entriesText}]`);
}
