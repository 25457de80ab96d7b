// Writes a large NetLog for the benchmark, by repeating a recorded visit. Prints the number of visits.
// Usage: node make-netlog.mjs OUT MIB

import assert from "node:assert/strict";
import fs from "node:fs";
import { gunzipSync } from "node:zlib";
import { fixture } from "../support.mjs";

const [out, mebibytes] = process.argv.slice(2);
assert(Number(mebibytes) > 0, "usage: node make-netlog.mjs OUT MIB");

const recorded = gunzipSync(fs.readFileSync(fixture("wire/chromium-h2.netlog.json.gz")));
const { constants, events, polledData } = JSON.parse(recorded);
const idsPerVisit = Math.max(...events.map(({ source }) => source.id)) + 1;
const millisecondsPerVisit = events.at(-1).time - events[0].time + 1;

/** The events as they would be on a later visit, one to a line. */
function visitText(visit) {
  const laterTime = (time) => String(Number(time) + visit * millisecondsPerVisit);
  const laterSource = (source) => ({ ...source, id: source.id + visit * idsPerVisit });
  const lines = events.map((event) => {
    const source = { ...laterSource(event.source), start_time: laterTime(event.source.start_time) };
    const later = { ...event, source, time: laterTime(event.time) };
    const dependency = event.params?.source_dependency;
    if (dependency) later.params = { ...event.params, source_dependency: laterSource(dependency) };
    return JSON.stringify(later);
  });
  return lines.join(",\n");
}

const file = fs.openSync(out, "w");
fs.writeFileSync(file, `{"constants":${JSON.stringify(constants)},\n"events": [\n${visitText(0)}`);
let visits = 1;
while (fs.fstatSync(file).size < Number(mebibytes) * 2 ** 20) fs.writeFileSync(file, `,\n${visitText(visits++)}`);
fs.writeFileSync(file, `],\n"polledData": ${JSON.stringify(polledData)}\n}\n`);
fs.closeSync(file);
console.log(visits);
