// Makes the visits in Chromium under each recorder. Each function returns a recording for each visit, by its number.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";

import { BINARY, repository } from "../support.mjs";
import { launchChromium } from "../viewer/support.mjs";
import { DONE } from "./answers.mjs";
import { listenTo } from "./reasons.mjs";

/** How many visits a browser makes at a time. */
const TABS = 2;

/** Long enough for a busy machine. */
const TIMEOUT_MS = 120_000;

/** Maps `items` through `work`, `TABS` at a time. */
async function mapInTabs(items, work) {
  const results = [];
  const queue = items.entries();
  async function drain() {
    for (const [index, item] of queue) results[index] = await work(item);
  }
  await Promise.all(Array.from({ length: TABS }, drain));
  return results;
}

/** Makes a visit in a new tab of `context`, and returns the browser's reasons. */
async function visitIn(context, visit) {
  const page = await context.newPage();
  const reasons = await listenTo(page);
  await page.goto(visit.start, { waitUntil: "commit", timeout: TIMEOUT_MS });
  await page.waitForSelector(DONE, { timeout: TIMEOUT_MS });
  return reasons();
}

/** A recording is `{ har, reasons }`: the file that Playwright wrote, and what the browser said meanwhile. */
export async function recordWithPlaywright(t, folder, network, visits) {
  const browser = await launchChromium({ args: network.flags });
  t.after(() => browser.close());
  return mapInTabs(visits, async (visit) => {
    const har = folder.path(`playwright-${visit.number}.har`);
    const context = await browser.newContext({ recordHar: { path: har } });
    const reasons = await visitIn(context, visit);
    await context.close();
    return { har, reasons };
  });
}

/** A recording is `{ har, flows, reasons }`. The browser has one mitmdump as its proxy for all visits. */
export async function recordWithMitmproxy(t, folder, network, visits) {
  const home = folder.path("mitmproxy");
  const settings = [`confdir=${home}`, `ssl_verify_upstream_trusted_ca=${network.certificate}`];
  const words = ["--quiet", "--listen-host", "127.0.0.1", "--listen-port", "0", "--certs", network.certificate];
  words.push("--scripts", repository("tests/diagnosis/mitmproxy_addon.py"), ...settings.flatMap((setting) => ["--set", setting]));
  const env = { ...process.env, HOSTS: JSON.stringify(network.hosts), FOLDER: home, PYTHONDONTWRITEBYTECODE: "1" };
  const proxy = spawn(path.join(process.env.AFTERWIRE_TEST_TOOLS ?? "", "mitmdump"), words, { env, stdio: ["ignore", "pipe", "inherit"] });
  t.after(() => proxy.kill());
  const ended = once(proxy, "exit");
  const [port] = await Promise.race([once(createInterface(proxy.stdout), "line"), ended]);
  if (proxy.exitCode !== null) throw new Error("mitmdump did not start");

  const browser = await launchChromium({ args: network.flags, proxy: { server: `http://127.0.0.1:${port}` } });
  t.after(() => browser.close());
  const recordings = await mapInTabs(visits, async (visit) => {
    const context = await browser.newContext();
    const reasons = await visitIn(context, visit);
    await context.close();
    return { har: `${home}/${visit.number}.har`, flows: `${home}/${visit.number}.flows`, reasons };
  });
  proxy.kill();
  await ended;
  return recordings;
}

/** Records all `visits` as one scenario, since a browser takes longer to start than a visit does. Returns the Evidence's file. */
export async function recordWithAfterwire(folder, network, visits, name) {
  // The last of a repeated flag counts, so these take the place of the recorder's own rules for names.
  const flags = network.flags.map((flag) => `'${flag}'`).join(" ");
  const browser = folder.write(`${name}-chromium`, `#!/bin/sh\nexec chromium "$@" ${flags}\n`);
  fs.chmodSync(browser, 0o755);

  const origins = visits.flatMap(({ routes }) => Object.keys(routes).map((url) => new URL(url).origin));
  const steps = visits.flatMap(({ start }) => [
    { action: "goto", url: start },
    { action: "wait_for", selector: DONE },
  ]);
  const scenario = { start_url: visits[0].start, allowed_origins: [...new Set(origins)], steps: steps.slice(1) };
  const file = folder.path(`${name}.json`);
  const words = ["record", folder.write(`${name}-scenario.json`, JSON.stringify(scenario)), "-o", file, "--browser", browser];
  await promisify(execFile)(BINARY, [...words, "--timeout-ms", String(TIMEOUT_MS)]);
  return file;
}
