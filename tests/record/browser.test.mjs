// The browser as a process: what others can reach of it, and what happens when it dies. These tests read Linux's /proc.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { html, listen, requested, running, start } from "./support.mjs";

const onLinux = { skip: process.platform !== "linux" };

/** The state of a listening socket in /proc/net/tcp. */
const LISTEN = "0A";

/** What each open file descriptor of a process refers to, such as `socket:[1234]`. */
function openFiles(id) {
  const targets = [];
  for (const descriptor of unlessGone(() => fs.readdirSync(`/proc/${id}/fd`)) ?? []) {
    targets.push(unlessGone(() => fs.readlinkSync(`/proc/${id}/fd/${descriptor}`)));
  }
  return targets;
}

/** A process may end or close a file while it is looked at. One in Chromium's sandbox cannot be looked at. */
function unlessGone(read) {
  try {
    return read();
  } catch (error) {
    if (!["ENOENT", "ESRCH", "EACCES"].includes(error.code)) throw error;
  }
}

/** The TCP ports on which the processes with these ids listen. */
function listeningPorts(ids) {
  const files = new Set(ids.flatMap(openFiles));
  const tables = ["/proc/net/tcp", "/proc/net/tcp6"].filter((table) => fs.existsSync(table));
  const ports = [];
  for (const row of tables.flatMap((table) => fs.readFileSync(table, "utf8").split("\n"))) {
    const { 1: address, 3: state, 9: inode } = row.trim().split(/\s+/);
    if (state === LISTEN && files.has(`socket:[${inode}]`)) ports.push(Number.parseInt(address.split(":")[1], 16));
  }
  return ports;
}

/** Starts a recording that goes on until it is stopped, and waits until its page is open. */
async function startEndless(t) {
  const { url, server } = await listen(t, (_, { pathname }) => (pathname === "/" ? html("<img src=/never>") : null));
  const recording = start(t, { start_url: url, steps: [{ action: "wait", ms: 600_000 }] });
  await requested(server, "/never");
  return { ...recording, url, server };
}

test("the browser has no debugging port", onLinux, async (t) => {
  const { child, ended, temporary, server } = await startEndless(t);
  const browser = running(temporary);
  const ports = listeningPorts([child.pid, ...browser]);
  child.kill("SIGINT");
  await ended;

  assert.notDeepEqual(browser, []);
  assert.deepEqual(ports, []);
  // The same search does find a port where there is one.
  assert.deepEqual(listeningPorts([process.pid]), [server.address().port]);
});

test("if the browser dies, the visit ends and what was recorded is kept", onLinux, async (t) => {
  const { child, ended, temporary, url } = await startEndless(t);
  const isChild = (id) => unlessGone(() => fs.readFileSync(`/proc/${id}/status`, "utf8"))?.includes(`PPid:\t${child.pid}\n`);
  process.kill(Number(running(temporary).find(isChild)), "SIGKILL");

  const { status, error, entries } = await ended;
  assert.deepEqual([status, error.code, entries[0].request.url], [1, "execution_failure", `${url}/`]);
  assert.equal(error.message, "the browser ended");
});
