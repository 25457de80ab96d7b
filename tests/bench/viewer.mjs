// Prints the viewer's figures as JSON. The arguments are a capture of 100 MiB, one of 1 GiB, and one with many rows.

import fs from "node:fs";
import { gzipSync } from "node:zlib";

import { PAGE, launchChromium } from "../viewer/support.mjs";

const OPENING_ROUNDS = 5;
const SCROLL_STEPS = 600;

const [usualCapture, largeCapture, captureWithManyRows] = process.argv.slice(2);
const browser = await launchChromium();

/** Runs in the page. Sets `secondsToFirstRows` to a promise of the time from choosing a file to its first cell. */
function startStopwatch() {
  globalThis.secondsToFirstRows = new Promise((resolve) => {
    let chosenAt;
    function onFileChosen() {
      chosenAt = performance.now();
    }
    function onPageChanged() {
      if (document.querySelector("[role=gridcell]")) resolve((performance.now() - chosenAt) / 1e3);
    }
    // In the capturing phase, it hears of the file before the viewer does.
    addEventListener("change", onFileChosen, { capture: true });
    new MutationObserver(onPageChanged).observe(document.body, { childList: true, subtree: true });
  });
}

/** Opens a capture in a new page, and returns that `page` and the `seconds` until it showed rows. */
async function openCapture(path) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await page.goto(PAGE.href);
  const fileInput = page.getByLabel("Choose a file");
  await fileInput.waitFor({ state: "attached" });
  // Nobody drops a file sooner, and by then the page has unpacked itself.
  await page.waitForTimeout(1000);

  await page.evaluate(startStopwatch);
  await fileInput.setInputFiles(path);
  const seconds = await page.evaluate(() => globalThis.secondsToFirstRows);
  return { page, seconds };
}

async function secondsToOpen(path) {
  const { page, seconds } = await openCapture(path);
  await page.close();
  return seconds;
}

/** The time from choosing a capture with failed calls to its first finding, which takes a second pass. */
async function secondsToDiagnose(path) {
  const { page, seconds } = await openCapture(path);
  const rowsAt = performance.now();
  await page.getByRole("button", { name: /^List \d/ }).first().waitFor({ timeout: 0 });
  const more = (performance.now() - rowsAt) / 1e3;
  await page.close();
  return seconds + more;
}

async function medianSecondsToOpen(path) {
  const times = [];
  for (let round = 0; round < OPENING_ROUNDS; round++) {
    times.push(await secondsToOpen(path));
  }
  times.sort((a, b) => a - b);
  return times[Math.floor(OPENING_ROUNDS / 2)];
}

/** Runs in the page. Scrolls the table a step each frame, and returns the number of tasks that took over 50 ms. */
async function scrollAndCountLongTasks(stepCount) {
  const wheelPixels = 120;
  const table = document.querySelector("[role=grid]");
  const longTasks = [];
  const observer = new PerformanceObserver((list) => longTasks.push(...list.getEntries()));
  observer.observe({ type: "longtask" });
  for (let step = 1; step <= stepCount; step++) {
    // By turns, 30 steps drag the scroll bar's thumb on through the whole table, and 30 turn the wheel.
    const isDragging = step % 60 < 30;
    table.scrollTop = isDragging ? (table.scrollHeight * step) / stepCount : table.scrollTop + wheelPixels;
    await new Promise(requestAnimationFrame);
  }
  return longTasks.length + observer.takeRecords().length;
}

async function longTasksWhileScrolling(path) {
  const { page } = await openCapture(path);
  // A capture with failed calls opens on its diagnosis.
  await page.getByRole("tab", { name: "Requests" }).click();
  const count = await page.evaluate(scrollAndCountLongTasks, SCROLL_STEPS);
  await page.close();
  return count;
}

const figures = {
  seconds: await medianSecondsToOpen(usualCapture),
  diagnosis_seconds: await secondsToDiagnose(usualCapture),
  large_seconds: await secondsToOpen(largeCapture),
  long_tasks: await longTasksWhileScrolling(captureWithManyRows),
  steps: SCROLL_STEPS,
  gzipped_bytes: gzipSync(fs.readFileSync(PAGE)).length,
};
console.log(JSON.stringify(figures));
await browser.close();
