// The viewer on a qlog.

import assert from "node:assert/strict";
import { test } from "node:test";

import { fixture, tempFolder, viewerOpener } from "./support.mjs";

const openViewer = viewerOpener();

test("a qlog's streams, losses, window and round trips are drawn", async (t) => {
  const viewer = await openViewer(t, { file: fixture("loss.qlog") });
  await viewer.openTab("Connection");
  for (const legend of ["repeat", "packet declared lost", "congestion window", "smoothed"]) {
    await viewer.waitForText(legend);
  }
  await viewer.page.getByRole("img", { name: "The stream's offsets over time" }).click();
  await viewer.waitForText('"stream_id"', viewer.record);
});

/** A qlog that sends one frame on each of `count` streams, 2 ms apart, on a clock that counts from 1970. */
function qlogOfStreams(count) {
  const events = [];
  for (let index = 0; index < count; index++) {
    const frame = { frame_type: "stream", stream_id: 4 * index, offset: 0, length: 1000 - index, fin: true };
    events.push({ name: "transport:packet_sent", time: 1.7e12 + 2 * index, data: { frames: [frame] } });
  }
  return JSON.stringify({ qlog_format: "JSON", qlog_version: "0.3", traces: [{ events }] });
}

test("every stream can be chosen, and `time:` goes by the time that the table shows", async (t) => {
  const viewer = await openViewer(t, { file: tempFolder(t).write("streams.qlog", qlogOfStreams(300)) });
  const { page } = viewer;
  await viewer.applyFilter("time:>=594ms");
  await viewer.waitForRows([297, 298, 299]);
  await viewer.waitForText("594.0 ms", viewer.rows.first());

  await viewer.openTab("Connection");
  const streams = page.getByRole("listbox", { name: "Stream" });
  await streams.selectOption({ label: "1196 sent · 701 B" });
  assert.equal(await streams.getByRole("option").count(), 300);
  await page.locator('[aria-valuetext="598 ms: frame 701 B"]').waitFor({ state: "attached" });
});

test("the keyboard steps through a chart, and opens the event that it is at", async (t) => {
  const viewer = await openViewer(t, { file: fixture("loss.qlog") });
  const { page } = viewer;
  await viewer.openTab("Connection");
  await page.getByRole("listbox", { name: "Stream" }).focus();
  await page.keyboard.press("Tab");
  const cursor = page.getByRole("slider", { name: "The stream's offsets over time" });
  await viewer.waitForFocus(cursor);

  const firstStop = await cursor.getAttribute("aria-valuetext");
  await viewer.waitForText(firstStop);
  await page.keyboard.press("End");
  await page.getByText(firstStop).waitFor({ state: "detached" });
  await page.keyboard.press("Enter");
  await viewer.waitForText('"stream_id"', viewer.record);

  await page.keyboard.press("Tab");
  await viewer.waitForFocus(page.getByRole("slider", { name: "Congestion window over time" }));
});
