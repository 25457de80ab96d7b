// The viewer's Diagnosis panel, and the findings of one record.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { fixture, harOf, runJson, tempFolder, timedCall, viewerOpener } from "./support.mjs";

const openViewer = viewerOpener();
const LOGIN_LOOP = fixture("cases/diagnosis/login-loop.har");

test("a capture with errors opens on the command line's findings, and one without on its table", async (t) => {
  const viewer = await openViewer(t);
  await viewer.loadFile(LOGIN_LOOP);
  await viewer.waitForTab("Diagnosis");
  for (const { message, remedy } of runJson("diagnose", LOGIN_LOOP).findings) {
    await viewer.waitForText(message);
    await viewer.waitForText(remedy);
  }
  const report = await viewer.download("Download report");
  assert.equal(report.name, "login-loop.diagnosis.md");
  assert.match(fs.readFileSync(report.path, "utf8"), /cookie-rejected/);

  await viewer.loadFile(fixture("bookshop.har"));
  await viewer.waitForTab("Requests");
});

test("a finding leads to its records, and a record shows its findings", async (t) => {
  const viewer = await openViewer(t);
  const { page, record } = viewer;
  await viewer.loadFile(LOGIN_LOOP);
  await page.getByRole("button", { name: "List 3 records" }).click();
  await viewer.waitForRows([1, 2, 3]);

  await viewer.rows.first().click();
  await record.getByText("cors-blocked").click();
  await viewer.waitForText(/Check that .* answers with/, record);
  assert.equal(await record.getByText("token-expired").count(), 0);
});

test("a finding leads to all of its records, also past the hundred that the command line lists", async (t) => {
  const entries = [];
  for (let ordinal = 0; ordinal < 300; ordinal++) {
    const call = timedCall(`https://shop.example/report/${ordinal}`, new Date(1e12 + ordinal * 60_000));
    const wait = ordinal % 2 ? 5000 + ordinal : 1;
    entries.push({ ...call, time: wait, timings: { send: 0, wait, receive: 0 } });
  }
  const viewer = await openViewer(t, { file: tempFolder(t).write("slow.har", harOf(entries)) });
  await viewer.openTab("Diagnosis");
  await viewer.page.getByRole("button", { name: "List 150 records" }).click();
  await viewer.waitForCount(150);
  await viewer.waitForFirstRows([1, 3, 5]);
});

test("a large capture with a failed call opens on its diagnosis, which is made meanwhile", async (t) => {
  const padding = { content: { mimeType: "text/plain", text: "a ".repeat(9 << 20) } };
  const call = timedCall("https://shop.example/cart", new Date(1e12));
  const entries = [
    { ...call, response: { status: 200, ...padding } },
    { ...call, response: { status: 503 } },
  ];
  const viewer = await openViewer(t);
  await viewer.loadFile(tempFolder(t).write("large.har", harOf(entries)));
  await viewer.waitForTab("Diagnosis");
  await viewer.waitForText("server-error");
});

test("the diagnosis can be narrowed to the listed requests", async (t) => {
  const viewer = await openViewer(t, { file: LOGIN_LOOP });
  await viewer.applyFilter("path:graphql");
  await viewer.waitForRows([5]);
  await viewer.openTab("Diagnosis");
  await viewer.page.getByRole("button", { name: "Only the listed requests" }).click();
  await viewer.waitForText("1 call, 1 failed. 1 error.");
});
