// The viewer's Overview and API panels: a click on a figure leads to exactly the records that it counts.

import assert from "node:assert/strict";
import { test } from "node:test";

import { fixture, runJson, viewerOpener } from "./support.mjs";

const openViewer = viewerOpener();

/** For each chart of the overview, what the command line counts for each of its bars: a number, or one ordinal. */
function countsOfCharts(stats) {
  const calls = (group) => ({ count: group.calls });
  const cited = ({ count }) => ({ count });
  const single = ({ ordinal }) => ({ ordinal });
  const statuses = Object.entries(stats.statuses).sort();
  return {
    Failures: stats.failures.map(cited),
    "Failing hosts": (stats.failing_hosts ?? []).map(calls),
    Statuses: statuses.map(([, count]) => ({ count })),
    Slowest: stats.slowest.map(single),
    "Endpoints, by time in all": stats.endpoints.map(calls),
    Largest: stats.largest.map(single),
    "Media types": stats.media_types.map(calls),
    Hosts: stats.hosts.map(calls),
    Repeated: stats.repeated.map(cited),
    Redirects: stats.redirects.map((chain) => ({ count: chain.calls.length })),
  };
}

/**
 * Clicks a figure, waits until the table lists `count` records or the record `ordinal` is open, and goes back.
 *
 * Back also undoes the selection, so one figure cannot pass with the rows of the one before.
 */
async function checkFigure(viewer, figure, { count, ordinal }) {
  // Sent as an event, since waiting for each of some hundred buttons to hold still takes a minute.
  await figure.dispatchEvent("click");
  if (count === undefined) await viewer.waitForText(new RegExp(`^#${ordinal}$`), viewer.record.locator("header"));
  else await viewer.waitForCount(count);
  await viewer.goBack();
  await viewer.record.waitFor({ state: "detached" });
  await figure.waitFor();
}

async function checkOverview(viewer, path) {
  const stats = runJson("stats", path, "--limit", "96");
  await viewer.openTab("Overview");
  const tiles = viewer.page.locator(".tiles button");
  await checkFigure(viewer, tiles.nth(0), { count: stats.calls });
  await checkFigure(viewer, tiles.nth(1), { count: stats.failed });

  for (const [title, expected] of Object.entries(countsOfCharts(stats))) {
    const card = viewer.card(title);
    const bars = card.locator(".bars button");
    const more = card.getByRole("button", { name: "Show more" });
    while ((await bars.count()) < expected.length) await more.dispatchEvent("click");
    assert.equal(await bars.count(), expected.length, title);

    const amounts = await bars.locator("span:last-child").allTextContents();
    for (const [index, bar] of (await bars.all()).entries()) {
      // Other bars give a time or a size.
      const printed = amounts[index].replaceAll(",", "");
      if (/^\d+$/.test(printed)) assert.equal(Number(printed), expected[index].count, title);
      await checkFigure(viewer, bar, expected[index]);
    }
  }
}

async function checkApi(viewer, path) {
  const { tools, excluded } = runJson("api", path);
  const failed = new Set(runJson("stats", path, "--limit", "99").failures.flatMap((group) => group.record_ordinals));
  await viewer.openTab("API");
  const rows = viewer.card("Endpoints").locator("tbody tr");
  assert.equal(await rows.count(), tools.length);
  for (const [index, { record_ordinals: ordinals }] of tools.entries()) {
    const cells = rows.nth(index).getByRole("cell");
    await checkFigure(viewer, cells.nth(1).getByRole("button"), { count: ordinals.length });
    await checkFigure(viewer, cells.nth(2).getByRole("button"), { count: ordinals.length });
    const failures = ordinals.filter((ordinal) => failed.has(ordinal)).length;
    if (failures) await checkFigure(viewer, cells.nth(3).getByRole("button"), { count: failures });
  }
  const count = excluded.flatMap((group) => group.record_ordinals).length;
  if (count) await checkFigure(viewer, viewer.page.locator(".footnote button"), { count });
}

for (const name of ["varied.mitm", "cases/overview/bars.har"]) {
  test(`each figure of Overview and API leads to the records that it counts, in ${name}`, async (t) => {
    const viewer = await openViewer(t, { file: fixture(name) });
    await checkOverview(viewer, fixture(name));
    await checkApi(viewer, fixture(name));
  });
}

test("a figure of over a hundred records leads to all of them, and a filter narrows those further", async (t) => {
  const viewer = await openViewer(t, { file: fixture("cases/overview/failures.har") });
  await viewer.openTab("Overview");
  await viewer.card("Failures").getByRole("button", { name: /120$/ }).click();
  await viewer.waitForCount(120);
  await viewer.applyFilter("ordinal:>=118");
  await viewer.waitForRows([118, 119]);

  await viewer.page.getByTitle("List all records again").click();
  await viewer.waitForCount(40);
});

test("a small host whose calls all fail stands out", async (t) => {
  const viewer = await openViewer(t, { file: fixture("cases/overview/failing-host.har") });
  await viewer.openTab("Overview");
  await viewer.card("Failing hosts").getByRole("button", { name: /^pay\.example\.test every call failed/ }).click();
  await viewer.waitForCount(12);
});

test("an overview that is narrowed to the listed requests leads only to those", async (t) => {
  const viewer = await openViewer(t, { file: fixture("bookshop.har") });
  await viewer.applyFilter("mime:css");
  await viewer.waitForRows([1, 22]);
  await viewer.openTab("Overview");
  await viewer.page.getByRole("button", { name: "Only the listed requests" }).click();
  await viewer.card("Statuses").getByRole("button", { name: "200 2", exact: true }).click();
  await viewer.waitForTab("Requests");
  await viewer.waitForRows([1, 22]);
});
