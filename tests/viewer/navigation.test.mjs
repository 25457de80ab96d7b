// Moving through the viewer: back and forward, the keyboard focus, and a wrong file.

import assert from "node:assert/strict";
import { test } from "node:test";

import { fixture, tempFolder, viewerOpener } from "./support.mjs";

const openViewer = viewerOpener();
const BOOKSHOP = fixture("bookshop.har");

test("back and forward go through panels, selections and records", async (t) => {
  const viewer = await openViewer(t, { file: BOOKSHOP });
  const { page, record } = viewer;
  await viewer.openTab("API");
  await page.getByRole("button", { name: "/api/v1/books", exact: true }).click();
  await viewer.waitForRows([6, 7]);
  await viewer.rows.nth(0).click();
  await viewer.waitForText("#6", record);
  await viewer.rows.nth(1).click();
  await viewer.waitForText("#7", record);

  await viewer.goBack();
  await viewer.waitForText("#6", record);
  await viewer.goBack();
  await record.waitFor({ state: "detached" });
  await viewer.goBack();
  await viewer.waitForTab("API");
  await viewer.goBack();
  await viewer.waitForCount(26);

  await viewer.goForward();
  await viewer.goForward();
  await viewer.waitForRows([6, 7]);
  // The browser writes its history to disk.
  assert.match(await page.evaluate(() => `${location.hash}${history.state}`), /^[\d. ]+$/);
});

test("back undoes a step also after it has gone past the opening of a second capture", async (t) => {
  const viewer = await openViewer(t, { file: fixture("proxy.har") });
  await viewer.openTab("Overview");
  await viewer.dropFile(viewer.page.locator(".app"), fixture("cases/diagnosis/login-loop.har"));
  await viewer.waitForTab("Diagnosis");
  await viewer.goBack();
  await viewer.openTab("API");
  await viewer.goBack();
  await viewer.waitForTab("Diagnosis");
});

test("a wrong file gets a message, and the open capture stays as it was", async (t) => {
  const viewer = await openViewer(t, { file: BOOKSHOP });
  const { page } = viewer;
  await viewer.showRecord(6);
  await viewer.dropFile(page.locator(".app"), tempFolder(t).write("notes.txt", "hello"));
  await viewer.waitForText("notes.txt could not be opened.");
  await viewer.waitForRows([6]);
  await viewer.waitForText("#6", viewer.record);

  await page.getByRole("button", { name: "Dismiss" }).click();
  await page.getByRole("alert").waitFor({ state: "detached" });
  await viewer.showRecord(7);
});

test("the focus is never lost when what had it goes away", async (t) => {
  const viewer = await openViewer(t);
  const { page, record } = viewer;
  const table = page.getByRole("grid");
  const press = (name) => page.getByRole("button", { name, exact: true }).first().press("Enter");

  await press("Try a sample");
  await table.waitFor();
  await viewer.waitForFocus(page.locator("#table, .panel:not(.away)"));

  // A link takes the focus into its record, and gets it back.
  await viewer.openTab("API");
  await press("#6");
  await viewer.waitForFocus(record);
  await viewer.waitForText("General", record);
  await page.keyboard.press("Escape");
  await viewer.waitForFocus(page.getByRole("button", { name: "#6", exact: true }));

  // The panel goes, and then the chip, and then the button that traces.
  await press("/api/v1/books");
  await viewer.waitForFocus(table);
  await page.getByTitle("List all records again").press("Enter");
  await viewer.waitForFocus(table);
  await page.keyboard.press("ArrowDown");
  await record.getByRole("button", { name: "Trace this value" }).first().press("Enter");
  await viewer.waitForFocus(record);
});
