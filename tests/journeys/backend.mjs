// Starts the programs of a real application on loopback, and stops them.

import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

/** Where `./x test journeys` installed the applications. The recordings are kept there too. */
export const HOME = process.env.AFTERWIRE_JOURNEYS;

const START_SECONDS = 300;

/** Whether something listens on that port of loopback. */
export async function isListening(port) {
  const socket = net.connect(port, "127.0.0.1");
  try {
    await once(socket, "connect");
    return true;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}

/** The process groups that run. Ctrl-C does not reach them by itself. */
const groups = new Set();
process.on("exit", () => {
  for (const group of groups) process.kill(-group, "SIGTERM");
});
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

/** The running programs of one application, with their data and their log in `folder`. It is installed in `home`. */
export class Backend {
  #children = [];

  constructor(folder, home = HOME) {
    this.folder = folder;
    this.home = home;
  }

  /** Writes a file of the application's. */
  write(name, content) {
    fs.writeFileSync(path.join(this.folder, name), content);
  }

  /** Starts a program, and waits until `url` answers with a success. */
  async start(url, [program, ...args], variables = {}) {
    const logFile = path.join(this.folder, "log");
    const log = fs.openSync(logFile, "a");
    const PATH = [`${this.home}/python/bin`, `${this.home}/npm/node_modules/.bin`, process.env.PATH].join(":");
    const env = { PATH, HOME: this.folder, DO_NOT_TRACK: "true", NO_UPDATE_NOTIFIER: "1", TZ: "UTC", ...variables };
    // In a group of its own, so that its workers end with it.
    const child = spawn(program, args, { cwd: this.folder, env, stdio: ["ignore", log, log], detached: true });
    fs.closeSync(log);
    await once(child, "spawn");
    groups.add(child.pid);
    child.on("exit", () => groups.delete(child.pid));
    this.#children.push(child);
    for (let second = 0; second < START_SECONDS && child.exitCode === null; second++) {
      const response = await fetch(url).catch(() => null);
      if (response?.ok) return;
      await sleep(1000);
    }
    throw new Error(`${program} did not start: see ${logFile}`);
  }

  async stop() {
    for (const child of this.#children.splice(0).reverse()) {
      if (child.exitCode !== null || child.signalCode !== null) continue;
      const exit = once(child, "exit");
      process.kill(-child.pid, "SIGTERM");
      await exit;
    }
  }
}

/** Sends JSON to a backend, and returns its answer. For seeding. */
export async function post(url, body, headers = {}) {
  const request = { method: "POST", headers: { "content-type": "application/json", ...headers } };
  const response = await fetch(url, { ...request, body: JSON.stringify(body) });
  if (!response.ok) throw new Error(`POST ${url}: ${response.status} ${await response.text()}`);
  return response.json();
}
