// One Chromium for a run, kept on loopback, and the few things that every journey does with a page.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { chromium } from "playwright-core";

/** How long a step waits for what it expects. */
const PATIENCE_MS = 15_000;

/** A page is settled once it has sent nothing for longer than a search box waits after a key. */
const QUIET_MS = 900;

/** For each page, its requests that are under way, and when one last began or ended. */
const activities = new WeakMap();

/** Runs `work` on a page of a new browser. `options` are those of the browser's context. */
export async function withPage(options, work) {
  // No other name or address resolves, so neither a page nor Chromium itself can reach another machine.
  const args = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-gpu"];
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium", args });
  try {
    const settings = { viewport: { width: 1600, height: 1200 }, locale: "en-US", timezoneId: "UTC" };
    const context = await browser.newContext({ ...settings, serviceWorkers: "block", ...options });
    context.setDefaultTimeout(PATIENCE_MS);
    context.setDefaultNavigationTimeout(3 * PATIENCE_MS);
    const page = await context.newPage();
    watch(page);
    const result = await work(page);
    // This is what writes a HAR.
    await context.close();
    return result;
  } finally {
    await browser.close();
  }
}

function watch(page) {
  const activity = { pending: new Set(), last: 0 };
  activities.set(page, activity);
  page.on("request", (request) => {
    activity.pending.add(request);
    activity.last = Date.now();
  });
  for (const event of ["requestfinished", "requestfailed"]) {
    page.on(event, (request) => {
      activity.pending.delete(request);
      activity.last = Date.now();
    });
  }
}

/** Waits as a person does, until the page has loaded what it wanted. */
export async function settle(page) {
  const activity = activities.get(page);
  const deadline = Date.now() + PATIENCE_MS;
  activity.last = Date.now();
  while ((activity.pending.size > 0 || Date.now() - activity.last < QUIET_MS) && Date.now() < deadline) await sleep(50);
  // A request that a navigation cut off never ends.
  activity.pending.clear();
}

/** Loads a URL anew, so that nothing which it shows comes from the front end's own memory. */
export async function load(page, url) {
  await page.goto("about:blank");
  await page.goto(url);
  await settle(page);
}

/** Clicks the button, link, tab or the like of that name. */
export async function click(page, role, name) {
  await page.getByRole(role, { name, exact: true }).first().click();
  await settle(page);
}

/** Holds that `read` comes to give `expected`. */
export async function shows(read, expected) {
  const deadline = Date.now() + PATIENCE_MS / 2;
  let actual = await read();
  while (!isDeepStrictEqual(actual, expected) && Date.now() < deadline) {
    await sleep(250);
    actual = await read();
  }
  assert.deepEqual(actual, expected, `expected ${JSON.stringify(expected)}, saw ${JSON.stringify(actual)}`);
}
