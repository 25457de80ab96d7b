// Prints the viewer's figures as JSON. The arguments are a capture of 100 MiB, one of 1 GiB, and one with many rows.

import fs from "node:fs";
import { gzipSync } from "node:zlib";

import { launch, PAGE } from "../viewer/support.mjs";

const [usual, large, long] = process.argv.slice(2);
const STEPS = 600;
const browser = await launch();

async function open(path, work = () => {}) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await page.goto(PAGE.href);
  const input = page.getByLabel("Choose a file");
  await input.waitFor({ state: "attached" });
  // Nobody drops a file sooner, and by then the page has unpacked itself.
  await page.waitForTimeout(1000);
  await page.evaluate(() => {
    globalThis.shown = new Promise((resolve) => {
      let dropped;
      addEventListener("change", () => { dropped = performance.now(); }, true);
      const look = () => document.querySelector("[role=gridcell]") && resolve((performance.now() - dropped) / 1e3);
      new MutationObserver(look).observe(document.body, { childList: true, subtree: true });
    });
  });
  await input.setInputFiles(path);
  const seconds = await page.evaluate(() => globalThis.shown);
  const result = await work(page);
  await page.close();
  return result ?? seconds;
}

/** A step each frame: by turns as a wheel does, and as a dragged thumb does through the whole table. */
const scroll = (page) =>
  page.evaluate(async (steps) => {
    const [grid, tasks] = [document.querySelector("[role=grid]"), []];
    const observer = new PerformanceObserver((list) => tasks.push(...list.getEntries()));
    observer.observe({ type: "longtask" });
    for (let step = 1; step <= steps; step++) {
      grid.scrollTop = step % 60 < 30 ? (grid.scrollHeight * step) / steps : grid.scrollTop + 120;
      await new Promise(requestAnimationFrame);
    }
    return tasks.length + observer.takeRecords().length;
  }, STEPS);

const times = [];
for (let round = 0; round < 5; round++) times.push(await open(usual));
console.log(
  JSON.stringify({
    seconds: times.sort((a, b) => a - b)[2],
    large_seconds: await open(large),
    long_tasks: await open(long, scroll),
    steps: STEPS,
    gzipped_bytes: gzipSync(fs.readFileSync(PAGE)).length,
  }),
);
await browser.close();
