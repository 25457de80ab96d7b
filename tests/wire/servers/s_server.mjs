// The shop behind `openssl s_server`, which accepts early data as Node does not.

import http from "node:http";
import { Duplex } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { launch, run } from "../programs.mjs";
import { shopListener } from "./http.mjs";

/** It serves one connection at a time, and to the shop they all look like one. */
export async function serveEarlyData(rig) {
  const { certFile, keyFile } = rig.certificate;
  const openssl = launch([
    "openssl",
    "s_server",
    "-quiet",
    "-early_data",
    "-port",
    "443",
    "-cert",
    certFile,
    "-key",
    keyFile,
  ]);
  rig.defer(openssl.stop);

  const plaintext = Duplex.from({ readable: openssl.stdout, writable: openssl.stdin });
  plaintext.encrypted = true;
  http.createServer(shopListener(rig)).emit("connection", plaintext);
  while (!(await run(["ss", "--listening", "--tcp", "--numeric"])).includes(":443")) await sleep(20);
}
