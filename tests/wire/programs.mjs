// Runs other programs, and finds the libraries that `./x wire` installed.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import path from "node:path";
import { repository } from "../support.mjs";

const INSTALLED = process.env.AFTERWIRE_WIRE;

/** No program sees this machine's proxy settings or home. */
export const ENVIRONMENT = { PATH: process.env.PATH, AFTERWIRE_WIRE: INSTALLED, LANG: "C.UTF-8" };

const TIME_LIMIT_MS = 120_000;

/** Loads a package of package.json. */
export const library = createRequire(path.join(INSTALLED, "npm/package.json"));

/** The command that runs a Python script of this folder. */
export function python(script, ...args) {
  return [path.join(INSTALLED, "python/bin/python"), "-B", repository(`tests/wire/${script}`), ...args];
}

/** Starts a command. `output` grows as it prints, and `ended` gives its exit status. */
export function launch([program, ...args], env = {}) {
  const child = spawn(program, args, { env: { ...ENVIRONMENT, ...env }, timeout: TIME_LIMIT_MS });
  const output = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"]) {
    child[stream].on("data", (text) => {
      output[stream] += text;
    });
  }
  const ended = once(child, "close").then(([status]) => status);

  /** Waits until the program has printed `text`. */
  async function printed(text) {
    while (!output.stdout.includes(text) && !output.stderr.includes(text)) {
      const hasEnded = child.exitCode !== null || child.signalCode !== null;
      if (hasEnded) throw new Error(`${program} ended without printing "${text}": ${output.stdout}${output.stderr}`);
      await new Promise((resolve) => setTimeout(resolve, 20));
    }
  }

  async function stop() {
    child.kill("SIGTERM");
    await ended;
  }

  return { stdin: child.stdin, stdout: child.stdout, output, ended, printed, stop };
}

/** Runs a command to its end, and returns what it printed. Throws unless it exits with `status`. */
export async function run(command, { env, status = 0 } = {}) {
  const { stdin, output, ended } = launch(command, env);
  stdin.end();
  const actual = await ended;
  if (actual !== status) throw new Error(`${command.join(" ")} exited with ${actual}: ${output.stderr}`);
  return output.stdout;
}
