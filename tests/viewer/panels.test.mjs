// The viewer's panels: each shows what the command line gives, and is accessible.

import assert from "node:assert/strict";
import fs from "node:fs";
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
    await viewer.openFile(path);
    const summary = runJson("inspect", path, "--lenient", "--detail", "summary").normalized_result;
    await viewer.waitForText(new RegExp(`^${summary.total_records} (requests|events)`));

    await viewer.showRecord(1);
    await viewer.openEachTab("Parts of the record");
    await viewer.openEachTab("Panels");
    const alerts = await viewer.page.getByRole("alert").allTextContents();
    assert.deepEqual(alerts, [], path);
  }
});

test("the API panel leads to an endpoint's calls, and gives the command line's OpenAPI", async (t) => {
  const viewer = await openViewer(t, { file: BOOKSHOP });
  await viewer.openTab("API");
  const openApi = await viewer.download("Download OpenAPI");
  assert.deepEqual(readJson(openApi.path), runJson("api", BOOKSHOP, "--openapi"));

  await viewer.page.getByRole("button", { name: "/api/v1/books", exact: true }).click();
  await viewer.waitForRows([6, 7]);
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
    await page.getByTitle("Show them side by side").first().click();
    await page.getByRole("region", { name: /^Record of/ }).first().getByRole("tab").first().waitFor();
    await assertAccessibleAndFitting("side by side");

    await viewer.openTab("Stand-in");
    await page.getByRole("button", { name: "Send" }).click();
    await page.getByRole("region", { name: "Answer" }).getByText("Headers").waitFor();
    await assertAccessibleAndFitting("an answer of the stand-in");

    await page.getByRole("tab", { name: "Requests" }).click();
    await viewer.showRecord(5);
    await viewer.openEachTab("Parts of the record", assertAccessibleAndFitting);

    await viewer.loadFile(fixture("cases/diagnosis/login-loop.har"));
    await assertAccessibleAndFitting("findings");
    await page.getByRole("button", { name: "#4", exact: true }).first().click();
    await viewer.record.getByText("token-expired").click();
    await assertAccessibleAndFitting("the findings of a record");

    await viewer.chooseFile(fixture("loss.qlog"));
    await viewer.waitForText(/\d+ events/);
    await viewer.openEachTab("Panels", assertAccessibleAndFitting);
  });
}
