// The viewer's panels: each shows what the command line gives, and is accessible.

import assert from "node:assert/strict";
import fs from "node:fs";
import { basename } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";

import { fixture, readJson, runJson, tempFolder, viewerOpener } from "./support.mjs";

const openViewer = viewerOpener();
const BOOKSHOP = fixture("bookshop.har");

test("each format opens, and each of its panels shows", async (t) => {
  const files = tempFolder(t);
  const paths = [
    fixture("proxy.har"),
    fixture("bookshop.har.zip"),
    fixture("weather.saz"),
    fixture("varied.mitm"),
    fixture("grpc-web.mitm"),
    fixture("loss.qlog"),
    fixture("released/0.1.0/visit.json"),
    files.write("bookshop.har.gz", gzipSync(fs.readFileSync(BOOKSHOP))),
    files.write("evidence.json", JSON.stringify(runJson("inspect", BOOKSHOP, "--lenient"))),
  ];
  const viewer = await openViewer(t);
  for (const path of paths) {
    await viewer.chooseFile(path);
    const summary = runJson("inspect", path, "--lenient", "--detail", "summary").normalized_result;
    await viewer.page.getByRole("heading", { name: basename(path), exact: true }).waitFor();
    await viewer.waitForText(new RegExp(`^${summary.total_records} (requests|events)`));

    await viewer.showRecord(1);
    await viewer.openEachTab("Parts of the record");
    await viewer.openEachTab("Panels");
    const alerts = await viewer.page.getByRole("alert").allTextContents();
    assert.deepEqual(alerts, [], path);
  }
});

test("a chart of the overview filters the table", async (t) => {
  const viewer = await openViewer(t, { file: BOOKSHOP });
  for (const { barName, ordinals } of [
    { barName: /^304/, ordinals: [10, 17] },
    { barName: /^127.0.0.1/, ordinals: [19] },
    { barName: /app\.js 4 calls/, ordinals: [2, 11, 18, 23] },
    { barName: /^GET http.*site\.css/, ordinals: [1, 10, 17, 22] },
  ]) {
    await viewer.openTab("Overview");
    await viewer.waitForText("Deviations");
    await viewer.page.getByRole("button", { name: barName }).click();
    await viewer.waitForRows(ordinals);
  }
});

test("the stand-in panel has the entities, and what to record for each operation", async (t) => {
  // The capture ends with its first write, which is then too little to learn from.
  const { log } = readJson(fixture("library/train.har"));
  const firstWriteIndex = log.entries.findIndex((entry) => entry.request.method === "POST");
  const entries = log.entries.slice(0, firstWriteIndex + 1);
  const capture = tempFolder(t).write("library.har", JSON.stringify({ log: { ...log, entries } }));
  const state = runJson("view", capture, '{"kind": "environment-state", "rules": "extended"}').normalized_result;

  const viewer = await openViewer(t, { file: capture });
  await viewer.openTab("Stand-in");
  await viewer.waitForText(state.coverage.operations.find((operation) => operation.to_record).to_record);

  const { collection } = state.entities[0];
  const entitiesInCollection = state.entities.filter((entity) => entity.collection === collection);
  const cells = viewer.page.getByRole("cell", { name: collection, exact: true });
  assert.equal(await cells.count(), entitiesInCollection.length);
});

test("the API panel leads to an endpoint's calls, and gives the command line's OpenAPI", async (t) => {
  const viewer = await openViewer(t, { file: BOOKSHOP });
  await viewer.openTab("API");
  const openApi = await viewer.download("Download OpenAPI");
  assert.deepEqual(readJson(openApi.path), runJson("api", BOOKSHOP, "--openapi"));

  await viewer.page.getByRole("button", { name: "/api/v1/books", exact: true }).click();
  await viewer.waitForRows([6, 7]);
});

test("the sanitized copy is the command line's, after a review", async (t) => {
  const viewer = await openViewer(t, { file: BOOKSHOP });
  const { page } = viewer;
  await viewer.openTab("Secrets");
  // The fixture's secrets start with this word, and the panel lists them without their values.
  assert.doesNotMatch(await page.getByRole("tabpanel", { name: "Secrets" }).innerText(), /ORDINARY/);

  await page.getByLabel("Replace request header X-Api-Key").uncheck();
  await page.getByLabel("Further values").fill("ada.quill");
  const copy = await viewer.download("Download sanitized HAR");
  await viewer.waitForText("Wrote 26 calls");

  const expectedPath = tempFolder(t).path("copy.har");
  runJson("sanitize", BOOKSHOP, "-o", expectedPath, "--keep", "X-Api-Key", "--sensitive-value", "ada.quill");
  assert.equal(fs.readFileSync(copy.path, "utf8"), fs.readFileSync(expectedPath, "utf8"));
});

test("a second capture of the same name is compared, and the first stays open", async (t) => {
  const { log } = readJson(BOOKSHOP);
  log.entries[6].response.status = 500;
  const changedCapture = tempFolder(t).write("bookshop.har", JSON.stringify({ log }));

  const viewer = await openViewer(t, { file: BOOKSHOP });
  const { page } = viewer;
  await viewer.openTab("Compare");
  await viewer.dropFile(page.getByText("Drop a second capture here"), changedCapture);
  await page.getByRole("insertion").getByText("500").waitFor();

  await page.getByText("The first call that fails").waitFor();
  await page.getByRole("button", { name: "#6" }).first().click();
  await viewer.waitForText("200 OK");
});

test("a qlog's streams, losses, window and round trips are drawn", async (t) => {
  const viewer = await openViewer(t, { file: fixture("loss.qlog") });
  await viewer.openTab("Connection");
  for (const legend of ["repeat", "packet declared lost", "congestion window", "smoothed"]) {
    await viewer.waitForText(legend);
  }
  await viewer.page.getByRole("img", { name: "The stream's offsets over time" }).click();
  await viewer.waitForText('"stream_id"', viewer.record);
});

for (const { colorScheme, width } of [
  { colorScheme: "light", width: 1440 },
  { colorScheme: "dark", width: 1280 },
  { colorScheme: "light", width: 400 },
]) {
  test(`every panel passes axe in the ${colorScheme} theme, ${width} pixels wide`, async (t) => {
    const viewer = await openViewer(t, { colorScheme, viewport: { width, height: 800 } });
    const { page } = viewer;

    async function assertAccessibleAndFitting(place) {
      await viewer.assertAccessible(place);
      const fitsWidth = await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth);
      assert.ok(fitsWidth, place);
    }

    await viewer.waitForText("Drop a capture here");
    await assertAccessibleAndFitting("start");

    await viewer.openFile(BOOKSHOP);
    await viewer.openEachTab("Panels", assertAccessibleAndFitting);

    await page.getByLabel("Choose a second capture").setInputFiles(fixture("proxy.har"));
    await viewer.waitForText("Differences");
    await assertAccessibleAndFitting("differences");

    await page.getByRole("tab", { name: "Requests" }).click();
    await viewer.showRecord(5);
    await viewer.openEachTab("Parts of the record", assertAccessibleAndFitting);

    await viewer.chooseFile(fixture("loss.qlog"));
    await viewer.waitForText(/\d+ events/);
    await viewer.openEachTab("Panels", assertAccessibleAndFitting);
  });
}
