// What one case records with: a folder, a certificate, the servers' log and a capture.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { makeCertificate } from "./certificate.mjs";
import { launch } from "./programs.mjs";

/** Long enough for the last packets to be sent, and for dumpcap to read them. */
const QUIET_MS = 700;

export function sha256(bytes) {
  return createHash("sha256").update(bytes).digest("hex");
}

export class Rig {
  /** What the servers say that they answered, in that order. */
  served = [];
  /** What the clients say went wrong, each as a `url` and an `error`. */
  failed = [];
  folder = fs.mkdtempSync(path.join(os.tmpdir(), "afterwire-wire-"));
  certificate = makeCertificate(this.folder, "shop.test");
  /** The file that clients log their TLS secrets to. */
  keys = this.path("keys");
  #cleanups = [];
  #capture;

  path(name) {
    return path.join(this.folder, name);
  }

  /** Adds an exchange to the servers' log, and returns the entry. */
  log({ method, url, version, status, request = "", response = "", ...rest }) {
    const digests = { request_sha256: sha256(request), response_sha256: sha256(response) };
    const entry = { method, url, version, status, ...digests, ...rest };
    this.served.push(entry);
    return entry;
  }

  /** Has `cleanup` run when the case ends, before those that were deferred earlier. */
  defer(cleanup) {
    this.#cleanups.unshift(cleanup);
  }

  /** Runs a program until the case ends, and waits until it prints `ready`. */
  async start(command, ready, env = {}) {
    const program = launch(command, { HOME: this.folder, ...env });
    this.defer(program.stop);
    await program.printed(ready);
    return program;
  }

  /** Has a server of Node's listen until the case ends. */
  async listen(server, address) {
    const sockets = new Set();
    server.on("connection", (socket) => sockets.add(socket));
    await new Promise((resolve) => server.listen(address, resolve));
    this.defer(async () => {
      for (const socket of sockets) socket.destroy();
      await new Promise((resolve) => server.close(resolve));
    });
    return server;
  }

  /** Captures to a pcap until the case ends. `options` are tcpdump's. */
  async tcpdump(options = ["-i", "lo"]) {
    const command = ["tcpdump", "--immediate-mode", "-B", "65536", "-Z", "root", "-w", this.path("pcap"), ...options];
    this.#capture = await this.start(command, "listening on");
  }

  /** Captures to a pcapng until the case ends. */
  async dumpcap() {
    this.#capture = await this.start(["dumpcap", "-q", "-B", "64", "-i", "lo", "-w", this.path("pcapng")], "File:");
  }

  /** Ends the capture, which must be whole. */
  async endCapture() {
    if (!this.#capture) return;
    await sleep(QUIET_MS);
    await this.#capture.stop();
    assert.match(this.#capture.output.stderr, /^0 packets dropped by kernel|: \d+\/0 /m, "the capture lost packets");
  }

  async close() {
    for (const cleanup of this.#cleanups) await cleanup();
    fs.rmSync(this.folder, { recursive: true });
  }
}
