// The viewer's table of requests, its filter, and the pane that shows one record.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { fixture, runJson, tempFolder, viewerOpener } from "./support.mjs";

const openViewer = viewerOpener();
const BOOKSHOP = fixture("bookshop.har");

test("the sample opens, sorts, filters and exports", async (t) => {
  const viewer = await openViewer(t);
  const { page } = viewer;
  await viewer.waitForText("Nothing is uploaded");
  await page.getByRole("button", { name: "Try a sample" }).click();
  await viewer.waitForText("26 requests");

  await page.getByRole("button", { name: "Time", exact: true }).click();
  await viewer.waitForFirstRows([2, 1, 3]);
  await page.getByRole("button", { name: "#", exact: true }).click();

  await page.getByRole("button", { name: "Failed" }).click();
  await viewer.waitForRows([13]);

  await viewer.applyFilter("body:refresh_token or status:302");
  await viewer.waitForRows([5, 8]);
  await viewer.waitForText("2 of 26 requests");
  const exported = await viewer.download("Export HAR");
  assert.equal(runJson("stats", exported.path).calls, 2);

  await page.getByRole("button", { name: "Failed" }).click();
  await viewer.waitForText("Nothing matches");

  await viewer.applyFilter("staus:1");
  await viewer.waitForText("Did you mean `status:`?");
});

test("the filter suggests keys, and then the capture's own values", async (t) => {
  const viewer = await openViewer(t, { file: BOOKSHOP });
  const { page } = viewer;
  // This key moves the focus to the filter.
  await page.keyboard.press("/");
  await page.keyboard.type("meth");
  await page.getByRole("option", { name: "method:", exact: true }).click();
  await page.getByRole("option", { name: "method:POST" }).waitFor();
  const suggestions = page.getByRole("listbox", { name: "Suggestions" }).getByRole("option");
  assert.deepEqual(await suggestions.allTextContents(), ["method:GET", "method:POST"]);

  // Up goes round to the last suggestion.
  await page.keyboard.press("ArrowUp");
  await page.getByRole("option", { name: "method:POST", selected: true }).waitFor();
  await page.keyboard.press("Enter");
  await viewer.waitForRows([5, 15]);
});

test("a drag or a slider picks a stretch of time", async (t) => {
  const viewer = await openViewer(t, { file: BOOKSHOP });
  const { page } = viewer;

  // Drags over the first three tenths of the timeline.
  const timeline = await page.locator(".strip").boundingBox();
  const y = timeline.y + 9;
  await page.mouse.move(timeline.x + 1, y);
  await page.mouse.down();
  await page.mouse.move(timeline.x + timeline.width * 0.3, y);
  await page.mouse.up();
  await viewer.waitForText(/^\d+ of 26 requests/);
  await viewer.waitForFirstRows([0, 1]);
  const exported = await viewer.download("Export HAR");
  assert.equal(runJson("stats", exported.path).calls, await viewer.rows.count());

  await page.getByTitle("Show all of the time").click();
  await viewer.waitForText(/^26 requests/);

  await page.getByLabel("Start of the time window").fill("99");
  await viewer.waitForText(/^\d of 26 requests/);
});

/** The text of a HAR with `count` calls, each of which has its ordinal as its path. */
function numberedHar(count) {
  const entries = [];
  for (let ordinal = 0; ordinal < count; ordinal++) {
    entries.push({ request: { method: "GET", url: `https://shop.example/${ordinal}` }, response: { status: 200 } });
  }
  return JSON.stringify({ log: { entries } });
}

test("the keyboard reaches every row of a table that has only those in sight", async (t) => {
  const capture = tempFolder(t).write("long.har", numberedHar(20_000));
  const viewer = await openViewer(t, { file: capture });
  const { page, record } = viewer;
  await page.getByRole("grid").focus();
  for (const [key, selectedPath] of [
    ["ArrowDown", "/0"],
    ["ArrowDown", "/1"],
    ["End", "/19999"],
    ["ArrowUp", "/19998"],
  ]) {
    await page.keyboard.press(key);
    await record.getByRole("heading", { name: `GET ${selectedPath}`, exact: true }).waitFor();
    await page.getByRole("row", { selected: true }).getByText(selectedPath, { exact: true }).waitFor();
  }
  assert.ok((await viewer.rows.count()) < 60);

  // Enter goes into the record. Escape closes it, and gives the keys back to the table.
  await page.keyboard.press("Enter");
  await page.keyboard.press("Escape");
  await record.waitFor({ state: "detached" });
  await page.keyboard.press("Home");
  await viewer.waitForText("GET /0", record);
});

test("a record shows its redactions and its JSON, and gives curl, its body and a value's trail", async (t) => {
  const viewer = await openViewer(t, { file: BOOKSHOP });
  const { page, record } = viewer;
  await viewer.showRecord(6);
  await viewer.waitForText("/log/entries/6", record);
  await viewer.waitForText(/sid_login=\s*redacted/, record);
  await viewer.waitForText(/Bearer\s+redacted/, record);

  await page.getByRole("button", { name: "Copy as curl" }).click();
  await viewer.waitForText("Copied");
  const clipboard = await page.evaluate(() => navigator.clipboard.readText());
  assert.match(clipboard, /^curl .*Bearer REDACTED/s);

  await viewer.openTab("Response");
  await record.getByRole("button", { name: "Value" }).first().click();
  await viewer.waitForText(/^\d+ (members|items)$/, record);
  const savedBody = await viewer.download("Save");
  assert.equal(savedBody.name, "6-response.json");
  assert.equal(fs.readFileSync(savedBody.path, "utf8"), runJson("show", BOOKSHOP, "6").response.body.text);

  // The button that traces a value shows while the pointer is over its line.
  await viewer.openTab("Headers");
  const tokenLine = record.locator(".pairs > div", { has: page.getByText("token", { exact: true }) });
  await tokenLine.hover();
  await tokenLine.getByRole("button").click();
  await viewer.waitForText("URL token", record);
});

test("images, bytes, messages and timings are laid out", async (t) => {
  const viewer = await openViewer(t, { file: fixture("varied.mitm") });
  const { record } = viewer;

  const imageOrdinal = 14;
  await viewer.showRecord(imageOrdinal);
  await viewer.openTab("Response");
  const imageWidth = await record.getByRole("img").evaluate(async (image) => {
    await image.decode();
    return image.naturalWidth;
  });
  assert.ok(imageWidth > 0);
  await viewer.openTab("Timing");
  await viewer.waitForText("wait", record);

  const binaryOrdinal = 18;
  await viewer.showRecord(binaryOrdinal);
  await viewer.openTab("Response");
  await viewer.waitForText(/^0000 +00 ff fe/, record);

  const webSocketOrdinal = 20;
  await viewer.showRecord(webSocketOrdinal);
  await viewer.openTab("Messages");
  await record.getByRole("button", { name: /received/ }).first().click();
  await record.locator(".messages :is(pre, .tree)").waitFor();
});

test("a dropped schema names the fields of a protobuf body", async (t) => {
  const viewer = await openViewer(t, { file: fixture("grpc-web.mitm") });
  const { record } = viewer;
  await viewer.showRecord(11);
  await viewer.openTab("Response");
  await viewer.waitForText("This is a guess", record);

  const dropArea = record.locator(".inner");
  await viewer.dropFile(dropArea, fixture("proto/bookshop.proto"));
  await viewer.waitForText("Add the files that it imports", record);
  await viewer.dropFile(dropArea, fixture("proto/money.proto"));
  await viewer.waitForText("bookshop.v1.Book", record);
  await viewer.waitForText('"title"', record);
});
