// The viewer's Compare panel.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { fixture, readJson, tempFolder, viewerOpener } from "./support.mjs";

const openViewer = viewerOpener();
const BOOKSHOP = fixture("bookshop.har");

/** The text of the bookshop's capture without its first call, and with two calls that now fail. */
function changedBookshop() {
  const { log } = readJson(BOOKSHOP);
  log.entries[6].response.status = 500;
  log.entries[12].response.status = 403;
  return JSON.stringify({ log: { ...log, entries: log.entries.slice(1) } });
}

async function openComparison(t, secondCapture) {
  const viewer = await openViewer(t, { file: BOOKSHOP });
  await viewer.openTab("Compare");
  // The second has the name of the first, as two exports of one browser have.
  const path = tempFolder(t).write("bookshop.har", secondCapture);
  await viewer.dropFile(viewer.page.getByText("Drop a second capture here"), path);
  await viewer.card("Differences").waitFor();
  return viewer;
}

test("a call of each capture opens side by side, and both show the same part", async (t) => {
  const viewer = await openComparison(t, changedBookshop());
  const { page } = viewer;
  const link = viewer.card("The first call that fails").getByRole("button", { name: "#6 → #5" });
  await link.press("Enter");

  const first = page.getByRole("region", { name: "Record of the first capture" });
  const second = page.getByRole("region", { name: "Record of the second capture" });
  await viewer.waitForText(/^200 /, first.locator(".pairs"));
  await viewer.waitForText(/^500 /, second.locator(".pairs"));
  assert.equal((await first.boundingBox()).y, (await second.boundingBox()).y);
  await first.getByRole("tab", { name: "Timing" }).click();
  await second.getByRole("tab", { name: "Timing", selected: true }).waitFor();

  await page.keyboard.press("Escape");
  await viewer.waitForFocus(link);
  await page.getByRole("button", { name: "#0 → none" }).click();
  await viewer.waitForText("This capture has no such call.");
});

test("a filter narrows the comparison, and a wrong one says why", async (t) => {
  const viewer = await openComparison(t, changedBookshop());
  const filter = viewer.page.getByLabel("Only the calls that match a filter");
  await filter.fill("path:badge");
  await viewer.card("The first call that fails").getByText("badge.svg").waitFor();
  assert.deepEqual(await viewer.card("Differences").getByRole("button").allTextContents(), ["#12 → #11"]);

  await filter.fill("staus:1");
  await viewer.waitForText("Did you mean `status:`?");
});

test("a second capture that is cut gets a warning", async (t) => {
  const whole = fs.readFileSync(BOOKSHOP);
  const viewer = await openComparison(t, whole.subarray(0, whole.length / 2));
  await viewer.waitForText(/second.* (cut|ends)/i, viewer.page.locator(".notice.warn"));
});
