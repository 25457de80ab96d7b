// The binary, the fixtures, and folders that are removed afterwards.

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";

export const BINARY = process.env.AFTERWIRE;

export const repository = (name) => fileURLToPath(new URL(`../${name}`, import.meta.url));

export const fixture = (name) => repository(`fixtures/${name}`);

export const cli = (...words) => JSON.parse(execFileSync(BINARY, [...words, "--json"], { maxBuffer: 1 << 30 }));

export function folder(t) {
  const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "afterwire-test-")));
  t.after(() => fs.rmSync(root, { recursive: true }));
  const at = (name) => path.join(root, name);
  const file = (name, content) => {
    fs.writeFileSync(at(name), content);
    return at(name);
  };
  return { root, at, file, copy: (name) => file(name, fs.readFileSync(fixture(name))) };
}

/** A valid HAR of `copies` entries, whose responses have that content. */
export function har(content, copies = 1) {
  const { log } = JSON.parse(fs.readFileSync(fixture("bookshop.har")));
  const [first] = log.entries;
  const response = { ...first.response, headers: [], content: { size: 0, mimeType: "text/plain", ...content } };
  const entries = Array(copies).fill(JSON.stringify({ ...first, response }));
  return JSON.stringify({ log: { ...log, entries: [] } }).replace('"entries":[]', () => `"entries":[${entries}]`);
}
