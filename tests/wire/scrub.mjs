// Keeps this machine out of the recordings.

import assert from "node:assert/strict";
import fs from "node:fs";

/** The key that a build of Chromium sends to Google's services. */
const BUILD_KEY = /AIza[\w-]{35}/g;

/** Edits a NetLog as text, since it may be cut short, and since its layout is part of what is tested. */
export function scrubNetLog(file) {
  const text = fs
    .readFileSync(file, "utf8")
    .replace(/"command_line":"(\\.|[^"\\])*"/, '"command_line":"chromium --log-net-log=netlog.json"')
    .replace(/"(nameservers|search)":\[[^\]]*\]/g, '"$1":[]')
    .replace(BUILD_KEY, "removed");
  fs.writeFileSync(file, text);
}

export function assertNothingLocal(bytes, paths) {
  for (const path of paths) assert(!bytes.includes(path), `the recording has ${path}`);
}
