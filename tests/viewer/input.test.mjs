// The viewer on files that are broken, long or full of markup.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { test } from "node:test";

import { BINARY, PAGE, fixture, tempFolder, viewerOpener } from "./support.mjs";

const openViewer = viewerOpener();
const BOOKSHOP = fixture("bookshop.har");

test("a file that is no capture, or is cut short, gets the command line's words, and the page goes on", async (t) => {
  const files = tempFolder(t);
  const whole = fs.readFileSync(BOOKSHOP);
  const viewer = await openViewer(t);
  const unreadableFiles = [
    files.write("notes.txt", "hello"),
    files.write("empty.har", ""),
    files.write("cut.har", whole.subarray(0, 30)),
  ];
  for (const path of unreadableFiles) {
    const { stdout } = spawnSync(BINARY, ["list", path, "--json"]);
    const { error } = JSON.parse(stdout);
    await viewer.chooseFile(path);
    await viewer.waitForText(error.message);
    await viewer.waitForText(error.remediation.action);
  }

  const firstHalf = files.write("half.har", whole.subarray(0, whole.length / 2));
  const { stderr } = spawnSync(BINARY, ["list", firstHalf]);
  const warning = String(stderr).replace("warning: ", "").trim();
  await viewer.dropFile(viewer.page.locator(".app"), firstHalf);
  await viewer.waitForText(warning);
  await viewer.waitForText(/^\d+ requests/);
});

test("opening shows its progress, and a cancel ends the worker", async (t) => {
  const entries = Array(400_000).fill('{"request":{"url":"https://shop.example/"}}');
  const longCapture = tempFolder(t).write("long.har", `{"log":{"entries":[${entries.join(",")}]}}`);
  const viewer = await openViewer(t);
  const { page } = viewer;
  await viewer.chooseFile(longCapture);

  // The page itself clicks Cancel, so that the capture cannot finish opening between the look and the click.
  await page.waitForFunction(() => {
    const isUnderWay = document.querySelector("progress")?.value > 0;
    if (isUnderWay) document.querySelector(".start button").click();
    return isUnderWay;
  });
  await viewer.waitForText("Drop a capture here");
  const workersClosing = page.workers().map((worker) => new Promise((resolve) => worker.once("close", resolve)));
  await Promise.all(workersClosing);

  await viewer.openFile(BOOKSHOP);
  assert.equal(page.workers().length, 1);
});

test("markup in every field stays text", async (t) => {
  const viewer = await openViewer(t, { file: fixture("markup.har") });
  const { page } = viewer;

  // The fixture's markup would make such elements, and its scripts would set `ran`.
  async function assertMarkupIsInert(place) {
    const planted = page.locator(".app :is(script, iframe, a, style, link, #planted, img:not(.preview))");
    assert.equal(await planted.count(), 0, place);
    assert.equal(await page.evaluate(() => globalThis.ran), undefined, place);
  }

  await viewer.waitForText("<img id=planted");
  for (const ordinal of [0, 1, 2, 3]) {
    await viewer.showRecord(ordinal);
    await viewer.openEachTab("Parts of the record", assertMarkupIsInert);
  }

  // This response is an image, which must have been drawn before the last checks.
  await viewer.showRecord(2);
  await viewer.openTab("Response");
  await viewer.record.getByRole("img").evaluate((image) => image.decode());
  await viewer.openEachTab("Panels", assertMarkupIsInert);

  await page.getByLabel("Choose a second capture").setInputFiles(BOOKSHOP);
  await viewer.waitForText("<img id=planted");
  await assertMarkupIsInert("differences");
});

test("the page's policy forbids every connection", () => {
  const html = fs.readFileSync(PAGE, "utf8");
  const [, contentSecurityPolicy] = html.match(/Policy" content="(.*?)"/);
  assert.match(contentSecurityPolicy, /^default-src 'none'; connect-src 'none';/);
  assert.doesNotMatch(contentSecurityPolicy, /http|\*|'self'/);
});
