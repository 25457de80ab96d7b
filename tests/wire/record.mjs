// Records the cases named as arguments, or all, into fixtures/wire. `./x wire` runs this in a new network namespace.

import assert from "node:assert/strict";
import fs from "node:fs";
import os from "node:os";
import { gzipSync } from "node:zlib";
import { fixture, repository } from "../support.mjs";
import { CHROMIUM_CASES } from "./cases/chromium.mjs";
import { HTTP_CASES } from "./cases/http.mjs";
import { NETLOG_CASES } from "./cases/netlog.mjs";
import { QUIC_CASES } from "./cases/quic.mjs";
import { TLS_CASES } from "./cases/tls.mjs";
import { setOffloads } from "./network.mjs";
import { run } from "./programs.mjs";
import { Rig } from "./rig.mjs";
import { assertNothingLocal, scrubNetLog } from "./scrub.mjs";
import { readWithTshark } from "./tshark.mjs";

const CASES = { ...CHROMIUM_CASES, ...NETLOG_CASES, ...HTTP_CASES, ...TLS_CASES, ...QUIC_CASES };

/** The files that a case may leave in its folder. Each name becomes a fixture's extension. */
const CAPTURES = ["pcap", "pcapng"];
const COMPRESSED = [...CAPTURES, "netlog.json", "har"];

async function save(name, rig) {
  const has = (file) => fs.statSync(rig.path(file), { throwIfNoEntry: false })?.size > 0;
  const capture = CAPTURES.find(has);
  const keys = capture && has("keys") ? rig.keys : undefined;

  const expected = { served: rig.served };
  if (rig.failed.length > 0) expected.failed = rig.failed;
  if (capture) expected.tshark = await readWithTshark(rig.path(capture), keys);
  if (has("netlog.json")) scrubNetLog(rig.path("netlog.json"));

  for (const file of COMPRESSED.filter(has)) {
    const bytes = fs.readFileSync(rig.path(file));
    assertNothingLocal(bytes, [rig.folder, repository(""), `${os.homedir()}/`]);
    fs.writeFileSync(fixture(`wire/${name}.${file}.gz`), gzipSync(bytes, { level: 9 }));
  }
  if (keys) fs.writeFileSync(fixture(`wire/${name}.keys`), fs.readFileSync(keys));
  fs.writeFileSync(fixture(`wire/${name}.expected.json`), `${JSON.stringify(expected, null, 2)}\n`);

  const agreement = capture ? `, and tshark reads ${expected.tshark.requests.length}` : "";
  console.log(`${name}: ${rig.served.length} served${agreement}`);
}

async function record(name) {
  const rig = new Rig();
  try {
    await setOffloads("off");
    await CASES[name](rig);
    await rig.endCapture();
    await save(name, rig);
  } finally {
    await rig.close();
  }
}

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(CASES);
for (const name of names) {
  assert(name in CASES, `there is no case ${name}: choose from ${Object.keys(CASES).join(", ")}`);
}
assert.deepEqual(os.networkInterfaces(), {}, "this needs a network namespace of its own: run ./x wire");
await run(["ip", "link", "set", "lo", "up", "mtu", "1500"]);
for (const name of names) await record(name);
