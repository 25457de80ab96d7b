// The viewer in Chromium, under a watch that fails a test on any request, console error or credential.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { after } from "node:test";

import axe from "axe-core";
import { chromium } from "playwright-core";

export * from "../support.mjs";

export const PAGE = new URL("../../dist/afterwire.html", import.meta.url);

/** Every transport credential in the fixtures is spelled so, or is a Basic or Bearer token. */
const CREDENTIAL = /CANARY-|(Basic|Bearer) (?!redacted|REDACTED)[\w+/]{8}/;

export function launch() {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath });
}

/** Gives the function with which each test of a file gets a page of its own. */
export function viewer() {
  const browser = launch();
  after(async () => (await browser).close());
  return async (t, { file, url = PAGE.href, ...options } = {}) => {
    const permissions = ["clipboard-read", "clipboard-write"];
    const context = await (await browser).newContext({ viewport: { width: 1440, height: 900 }, permissions, ...options });
    const [page, faults] = [await context.newPage(), []];
    const isOwn = (own) => own.startsWith(url) || /^(blob|data):/.test(own);
    context.on("request", (request) => isOwn(request.url()) || faults.push(`request: ${request.url()}`));
    context.on("console", (message) => message.type() === "error" && faults.push(`console: ${message.text()}`));
    page.setDefaultTimeout(90_000);
    page.on("pageerror", (error) => faults.push(`error: ${error}`));
    page.on("dialog", (dialog) => faults.push(`dialog: ${dialog.message()}`));
    t.after(async () => {
      await context.close();
      assert.deepEqual(faults, []);
    });
    await page.goto(url);
    const own = driver(page);
    if (file) await own.open(file);
    return own;
  };
}

function driver(page) {
  const rows = page.locator("[role=rowgroup] [role=row]");
  const record = page.getByRole("region", { name: "Record" });
  const sees = (text, within = page) => within.getByText(text).filter({ visible: true }).first().waitFor();
  const settle = async () => {
    await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve))));
    await page.waitForFunction(() => !document.querySelector("progress"));
    assert.doesNotMatch(await page.locator(".app").innerHTML(), CREDENTIAL);
  };
  const tab = async (name) => {
    await page.getByRole("tab", { name, exact: true }).click();
    await settle();
  };
  const choose = (file) => page.getByLabel(/^(Choose a file|Open…)$/).setInputFiles(file);
  /** Waits until the rows in sight begin with those ordinals or, if `exactly`, are those. */
  const shows = (ordinals, exactly = true) =>
    page.waitForFunction(
      ([wanted, exactly]) => {
        const own = [...document.querySelectorAll("[role=gridcell].ordinal")].map((cell) => cell.textContent);
        return String(exactly ? own : own.slice(0, wanted.length)) === String(wanted);
      },
      [ordinals, exactly],
    );
  const filter = async (text, ordinals) => {
    await page.getByRole("combobox", { name: "Filter" }).fill(`${text} `);
    await page.keyboard.press("Enter");
    if (ordinals) await shows(ordinals);
  };
  return {
    page,
    rows,
    record,
    sees,
    tab,
    choose,
    shows,
    filter,
    async open(file) {
      await choose(file);
      await rows.first().waitFor();
    },
    async show(ordinal) {
      await filter(`ordinal:${ordinal}`, [ordinal]);
      await rows.first().click();
      await record.locator("header").getByText(`#${ordinal}`, { exact: true }).waitFor();
    },
    /** Goes through each tab of a list, and calls `visit` on it. */
    async tour(list, visit = () => {}) {
      const tabs = page.getByRole("tablist", { name: list }).getByRole("tab");
      // `allTextContents` does not wait, and with no tabs nothing would be checked.
      await tabs.first().waitFor();
      for (const name of await tabs.allTextContents()) {
        await tab(name);
        await visit(name);
      }
    },
    /** Drops files as a person does, with their content in memory. */
    async drop(target, ...paths) {
      const files = paths.map((path) => [path.split("/").at(-1), [...fs.readFileSync(path)]]);
      const dataTransfer = await page.evaluateHandle((files) => {
        const transfer = new DataTransfer();
        for (const [name, bytes] of files) transfer.items.add(new File([new Uint8Array(bytes)], name));
        return transfer;
      }, files);
      await target.dispatchEvent("drop", { dataTransfer });
    },
    async download(name) {
      const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("button", { name }).click()]);
      return { name: download.suggestedFilename(), path: await download.path() };
    },
    async audit(place) {
      await page.evaluate(`globalThis.axe || (() => { ${axe.source} })(); 0`);
      const { violations } = await page.evaluate(() => globalThis.axe.run({ preload: false }));
      const brief = ({ id, nodes }) => `${id}: ${nodes[0].html.slice(0, 200)} ${nodes[0].failureSummary}`;
      assert.deepEqual(violations.map(brief), [], place);
    },
  };
}
