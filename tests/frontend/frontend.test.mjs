// One browser test of a small front end, against its real backend and then against a stand-in that is reached in each way.
//
// The stand-in is made from a casual visit that does other things. The backend is stopped before it is used.

import assert from "node:assert/strict";
import { test } from "node:test";

import { load } from "../npm/support.mjs";
import { launchChromium, tempFolder } from "../viewer/support.mjs";
import { COOKIE, startBackend } from "./backend.mjs";
import { Chores, casualVisit, testVisit } from "./visits.mjs";
import { WAYS } from "./ways.mjs";

const WORKER_COUNT = 8;

/** How long any one wait may take. The machine may be busy with other tests. */
const TIMEOUT_MS = 90_000;

/**
 * Each context has a window, whose address bar takes as much CPU as the front end does. Naming its features replaces Playwright's
 * own list, so the second line repeats those that would make requests.
 */
const UNWANTED_FEATURES = [
  ...["WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup"],
  ...["AimEnabled", "HttpsUpgrades", "MediaRouter", "NetworkTimeServiceQuerying", "OptimizationHints", "PreconnectToSearch"],
];

/** Opens a page in a new context with these `options`, and closes that when `visit` is done with it. */
async function inNewPage(browser, options, visit) {
  const context = await browser.newContext({ viewport: { width: 480, height: 480 }, ...options });
  context.setDefaultTimeout(TIMEOUT_MS);
  try {
    await visit(await context.newPage());
  } finally {
    await context.close();
  }
}

/** Runs the test in a session of its own, and checks what its journal has of it. */
async function runWorker(browser, way, name, goOn) {
  const session = await way.openSession(name);
  await inNewPage(browser, session.contextOptions, async (page) => {
    await session.attach?.(page.context());
    await testVisit(page, session.pageUrl, name);

    const creations = await session.requests("method:POST path:/api/chores");
    const titles = creations.map(({ body }) => JSON.parse(body).title);
    assert.deepEqual(titles, [`Water the beans for ${name}`]);
    const refusals = (await session.requests("")).filter(({ source }) => source === "refused");
    assert.deepEqual(refusals, []);
    const cookies = await page.context().cookies();
    assert.ok(!cookies.some(({ name, value }) => `${name}=${value}` === COOKIE), "the recorded cookie was served");
    await goOn?.(page, session);
  });
}

/** Has a write fail in two ways and then succeed. The other workers must notice nothing. */
async function saveUnderOverrides(page, session) {
  const app = new Chores(page);
  await session.override({ match: "method:POST path:/api/chores", status: 503, times: 1 });
  await app.save("Fix the gate", "garden", "The server answered 503");
  await session.override({ match: "method:POST path:/api/chores", abort: true });
  await app.click("Save", "The server cannot be reached");
  await session.override({ match: "method:POST path:/api/chores", delay_ms: 1 });
  await app.click("Save", "Page 2, 11 in all");
}

test("a front end's test passes", async (t) => {
  const browser = await launchChromium({ args: [`--disable-features=${UNWANTED_FEATURES}`] });
  t.after(() => browser.close());
  const backend = await startBackend();
  t.after(backend.stop);
  const { pageOrigin } = backend;
  const capture = tempFolder(t).path("visit.har");
  await inNewPage(browser, { recordHar: { path: capture } }, (page) => casualVisit(page, pageOrigin));

  await t.test("against its real backend", () => {
    backend.reset();
    return inNewPage(browser, {}, (page) => testVisit(page, pageOrigin, "real"));
  });
  await backend.stop();

  const afterwire = await load(t);
  for (const [title, start] of Object.entries(WAYS)) {
    await t.test(`${title}, on ${WORKER_COUNT} workers at once and with overrides`, async (t) => {
      const way = await start(t, { capture, pageOrigin, afterwire });
      const workers = Array.from({ length: WORKER_COUNT }, (_, index) =>
        runWorker(browser, way, `worker ${index}`, index === 0 ? saveUnderOverrides : undefined),
      );
      // All are waited for, so that none is still running when the stand-in ends.
      await Promise.allSettled(workers);
      await Promise.all(workers);
    });
  }
});
