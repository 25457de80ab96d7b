import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { test } from "node:test";

import { BINARY, fixture, folder, viewer } from "./support.mjs";

const visit = viewer();
const file = fixture("bookshop.har");

test("a file that is no capture, or is cut short, gets the command line's words, and the page goes on", async (t) => {
  const [own, whole] = [folder(t), fs.readFileSync(file)];
  const { page, sees, drop, choose } = await visit(t);
  for (const path of [own.file("notes.txt", "hello"), own.file("empty.har", ""), own.file("cut.har", whole.subarray(0, 30))]) {
    const { error } = JSON.parse(spawnSync(BINARY, ["list", path, "--json"]).stdout);
    await choose(path);
    await sees(error.message);
    await sees(error.remediation.action);
  }
  const half = own.file("half.har", whole.subarray(0, whole.length / 2));
  await drop(page.locator(".app"), half);
  await sees(String(spawnSync(BINARY, ["list", half]).stderr).replace("warning: ", "").trim());
  await sees(/^\d+ requests/);
});

test("opening shows its progress, and a cancel ends the worker", async (t) => {
  const entries = Array(400_000).fill('{"request":{"url":"https://shop.example/"}}');
  const { page, choose, sees, open } = await visit(t);
  await choose(folder(t).file("long.har", `{"log":{"entries":[${entries}]}}`));
  await page.waitForFunction(() => {
    const isUnderWay = document.querySelector("progress")?.value > 0;
    if (isUnderWay) document.querySelector(".start button").click();
    return isUnderWay;
  });
  await sees("Drop a capture here");
  await Promise.all(page.workers().map((worker) => new Promise((resolve) => worker.once("close", resolve))));
  await open(file);
  assert.equal(page.workers().length, 1);
});

test("markup in every field stays text", async (t) => {
  const path = fixture("markup.har");
  const { page, record, sees, show, tab, tour } = await visit(t, { file: path });
  const isInert = async (place) => {
    const planted = await page.locator(".app :is(script, iframe, a, style, link, #planted, img:not(.preview))").count();
    assert.deepEqual([planted, await page.evaluate(() => globalThis.ran)], [0, undefined], place);
  };
  await sees("<img id=planted");
  for (const ordinal of [0, 1, 2, 3]) {
    await show(ordinal);
    await tour("Parts of the record", isInert);
  }
  await show(2);
  await tab("Response");
  await record.getByRole("img").evaluate((image) => image.decode());
  await tour("Panels", isInert);
  await page.getByLabel("Choose a second capture").setInputFiles(file);
  await sees("<img id=planted");
  await isInert("differences");
});

test("the page's policy forbids every connection", () => {
  const [, policy] = fs.readFileSync(new URL("../../dist/afterwire.html", import.meta.url), "utf8").match(/Policy" content="(.*?)"/);
  assert.match(policy, /^default-src 'none'; connect-src 'none';/);
  assert.doesNotMatch(policy, /http|\*|'self'/);
});
