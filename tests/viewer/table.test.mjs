// The viewer's table: its columns, its pages, its times, and what is exported of it.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { fixture, harOf, runJson, tempFolder, timedCall, viewerOpener } from "./support.mjs";

const openViewer = viewerOpener();
const BOOKSHOP = fixture("bookshop.har");

test("a stretch of time with thousands of scattered rows is exported whole", async (t) => {
  // Every other call is an hour late, so the early ones are no run of ordinals.
  const entries = [];
  for (let ordinal = 0; ordinal < 8000; ordinal++) {
    entries.push(timedCall(`https://shop.example/${ordinal}`, new Date(1e12 + (ordinal % 2) * 3_600_000 + ordinal)));
  }
  const viewer = await openViewer(t, { file: tempFolder(t).write("long.har", harOf(entries)) });
  await viewer.page.getByLabel("End of the time window").fill("50");
  await viewer.waitForCount(4000);

  const exported = await viewer.download("Export HAR");
  const urls = JSON.parse(fs.readFileSync(exported.path)).log.entries.map((entry) => entry.request.url);
  const early = entries.filter((_, ordinal) => ordinal % 2 === 0);
  assert.deepEqual(urls, early.map((entry) => entry.request.url));
});

test("an export says which flows it left out", async (t) => {
  const viewer = await openViewer(t, { file: fixture("varied.mitm") });
  const exported = await viewer.download("Export HAR");
  await viewer.waitForText("Left out 2 flows as not HTTP");
  await viewer.waitForText(`Wrote ${runJson("stats", exported.path).calls} calls`);
});

test("months are readable, and a name with dots stays whole", async (t) => {
  const days = [new Date("2025-01-01T00:00Z"), new Date("2026-03-05T05:00Z")];
  const entries = days.map((day) => timedCall("https://shop.example/", day));
  const viewer = await openViewer(t, { file: tempFolder(t).write("shop.v2.prod.har", harOf(entries)) });
  await viewer.waitForText("428 d 5 h", viewer.page.locator(".footer"));
  await viewer.waitForText("107 d 1 h", viewer.page.locator(".ticks"));
  assert.equal((await viewer.download("Export HAR")).name, "shop.v2.prod.export.har");
});

test("a row names its operation", async (t) => {
  const viewer = await openViewer(t, { file: fixture("cases/overview/bars.har") });
  await viewer.applyFilter("ordinal:153,158");
  await viewer.waitForRows([153, 158]);
  assert.deepEqual(await viewer.rows.locator(".operation").allTextContents(), ["GetUser", "GetUserOrders"]);
});

test("a page can be chosen, and its load marks stand where it loaded", async (t) => {
  const viewer = await openViewer(t, { file: BOOKSHOP });
  const { page } = viewer;
  await page.getByRole("combobox", { name: "Page" }).selectOption({ index: 2 });
  await viewer.waitForRows([21, 22, 23, 24, 25]);
  await viewer.waitForText("DOMContentLoaded 413 ms");
  await viewer.waitForText("Load 414 ms");

  // The page loaded after its script, record 23, had arrived, and before the browser asked for its icon.
  const script = await viewer.rows.nth(2).locator(".phases").boundingBox();
  const mark = await viewer.rows.nth(2).locator(".mark.loaded").boundingBox();
  const icon = await viewer.rows.nth(4).locator(".phases").boundingBox();
  assert.ok(script.x + script.width <= mark.x + mark.width && mark.x < icon.x);
});

test("columns can be chosen, and resized by a drag or by keys", async (t) => {
  const viewer = await openViewer(t, { file: BOOKSHOP });
  const { page } = viewer;
  await page.getByRole("button", { name: "Columns" }).click();
  await page.getByRole("checkbox", { name: "Host" }).check();
  await page.getByRole("checkbox", { name: "Type" }).uncheck();
  await page.getByRole("button", { name: "Columns" }).press("Escape");
  await page.getByRole("group", { name: "Columns" }).waitFor({ state: "hidden" });
  const headings = await page.getByRole("columnheader").allTextContents();
  assert.deepEqual(headings, ["#", "Status", "Method", "URL", "Host", "Page", "Size", "Time", "Waterfall"]);

  const hostCell = viewer.rows.first().getByRole("gridcell").nth(4);
  assert.equal(await hostCell.textContent(), "bookshop.example.test:21000");
  const edge = page.getByRole("separator", { name: "Width of Host" });
  const waitForWidth = (width) => edge.and(page.locator(`[aria-valuenow="${width}"]`)).waitFor();

  const { x, y } = await edge.boundingBox();
  await page.mouse.move(Math.round(x) + 3, y + 9);
  await page.mouse.down();
  await page.mouse.move(Math.round(x) + 63, y + 9, { steps: 3 });
  await page.mouse.up();
  await waitForWidth(240);
  await edge.press("ArrowLeft");
  await waitForWidth(224);
  assert.equal((await hostCell.boundingBox()).width, 224);
});

test("in a window of 900 pixels a URL is readable, also beside a record", async (t) => {
  const path = "/api/v2/organizations/1234/projects/5678/members";
  const entries = [timedCall(`https://shop.example${path}`, new Date(1e12))];
  const file = tempFolder(t).write("long-path.har", harOf(entries));
  const viewer = await openViewer(t, { file, viewport: { width: 900, height: 800 } });
  const isClipped = () => viewer.rows.getByText(path).evaluate((text) => text.scrollWidth > text.clientWidth);
  assert.equal(await isClipped(), false);

  await viewer.rows.first().click();
  await viewer.waitForText("General", viewer.record);
  assert.ok(await viewer.rows.first().isVisible());
  assert.equal(await isClipped(), false);
});
