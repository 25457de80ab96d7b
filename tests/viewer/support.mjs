// Opens the viewer in Chromium or Firefox, and works it as a person would.
//
// A test fails if its page makes a request to anywhere else, logs an error, throws, or opens a dialog.

import assert from "node:assert/strict";
import fs from "node:fs";
import { basename } from "node:path";
import { after } from "node:test";

import axe from "axe-core";

import { launchChosenBrowser } from "./browsers.mjs";

export * from "../support.mjs";
export { launchChromium } from "./browsers.mjs";

/** The viewer's one file, which `./x` builds. */
export const PAGE = new URL("../../dist/afterwire.html", import.meta.url);

/** Every transport credential in the fixtures starts with `CANARY-`, or is a Basic or Bearer token. */
const CREDENTIAL = /CANARY-|(Basic|Bearer) (?!redacted|REDACTED)[\w+/]{8}/;

/** How long any one wait may take. The machine may be busy with other tests. */
const TIMEOUT_MS = 90_000;

/**
 * Starts a browser for the tests of one file, and returns the function with which each of them opens a `Viewer`.
 *
 * Its options are a capture `file` to open, the viewer's `url`, and Playwright's own for a context, such as `viewport`.
 */
export function viewerOpener() {
  const launching = launchChosenBrowser();
  after(async () => {
    const { browser } = await launching;
    await browser.close();
  });

  return async function openViewer(t, { file, url = PAGE.href, ...contextOptions } = {}) {
    const { browser, prepareContext } = await launching;
    const context = await browser.newContext({ viewport: { width: 1440, height: 900 }, ...contextOptions });
    await prepareContext(context);
    const page = await context.newPage();
    page.setDefaultTimeout(TIMEOUT_MS);
    const faults = watchForFaults(page, url);
    t.after(async () => {
      await context.close();
      assert.deepEqual(faults, []);
    });

    await page.goto(url);
    const viewer = new Viewer(page, faults);
    if (file) await viewer.openFile(file);
    return viewer;
  };
}

/** The text of a HAR with these entries. */
export function harOf(entries) {
  return JSON.stringify({ log: { entries } });
}

/** A successful `GET` of `url` that began at `started`, a `Date`, and took 10 ms. */
export function timedCall(url, started) {
  return { startedDateTime: started.toISOString(), time: 10, request: { method: "GET", url }, response: { status: 200 } };
}

/** Returns a list that gains a line for each thing which the viewer at `viewerUrl` does and never should. */
function watchForFaults(page, viewerUrl) {
  const faults = [];
  page.context().on("request", (request) => {
    const url = request.url();
    const isAllowed = url.startsWith(viewerUrl) || /^(blob|data):/.test(url);
    if (!isAllowed) faults.push(`request: ${url}`);
  });
  page.context().on("console", (message) => {
    if (message.type() === "error") faults.push(`console: ${message.text()}`);
  });
  page.on("pageerror", (error) => faults.push(`error: ${error}`));
  page.on("dialog", (dialog) => {
    faults.push(`dialog: ${dialog.message()}`);
    // An open dialog would block the page until a wait ran out. The page may be closing already.
    dialog.dismiss().catch(() => {});
  });
  return faults;
}

/** A page with the viewer in it. A wait that does not end in time throws, so each is also an assertion. */
class Viewer {
  constructor(page, faults) {
    /** Playwright's page. */
    this.page = page;
    /** What the page has done and never should. The test fails if anything is left here at its end. */
    this.faults = faults;
    /** The rows of the table of requests. Only those in sight exist. */
    this.rows = page.locator("[role=rowgroup] [role=row]");
    /** The pane that shows one record. */
    this.record = page.getByRole("region", { name: "Record" });
  }

  /** Gives a file to the file picker, without waiting for what follows. */
  chooseFile(path) {
    return this.page.getByLabel(/^(Choose a file|Open…)$/).setInputFiles(path);
  }

  /** Chooses a capture, and waits until it is open, at whichever panel comes first. */
  async loadFile(path) {
    await this.chooseFile(path);
    await this.page.getByRole("heading", { name: basename(path), exact: true }).waitFor();
  }

  /** Chooses a capture, goes to its table, and waits for the first row. */
  async openFile(path) {
    await this.loadFile(path);
    const diagnosis = this.page.getByRole("tab", { name: "Diagnosis", selected: true });
    if (await diagnosis.count()) await this.page.getByRole("tab", { name: "Requests" }).click();
    await this.rows.first().waitFor();
  }

  /** Drags a file onto the element `target`. */
  async dropFile(target, path) {
    const file = { name: basename(path), bytes: [...fs.readFileSync(path)] };
    const dataTransfer = await this.page.evaluateHandle(({ name, bytes }) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([new Uint8Array(bytes)], name));
      return transfer;
    }, file);
    await target.dispatchEvent("drop", { dataTransfer });
  }

  /** Waits until `text`, a string or a pattern, is visible in the element `within`. */
  waitForText(text, within = this.page) {
    return within.getByText(text).filter({ visible: true }).first().waitFor();
  }

  /** Waits until the rows in sight are exactly those with these ordinals. */
  waitForRows(ordinals) {
    return this.#waitForOrdinals(ordinals, { allowsMore: false });
  }

  /** Waits until the rows in sight begin with these ordinals. */
  waitForFirstRows(ordinals) {
    return this.#waitForOrdinals(ordinals, { allowsMore: true });
  }

  #waitForOrdinals(expected, { allowsMore }) {
    // This runs in the page, and so can use only its argument.
    function areShown({ expected, allowsMore }) {
      const cells = document.querySelectorAll("[role=gridcell].ordinal");
      const shown = Array.from(cells, (cell) => cell.textContent);
      const compared = allowsMore ? shown.slice(0, expected.length) : shown;
      return compared.join() === expected.join();
    }
    return this.page.waitForFunction(areShown, { expected, allowsMore });
  }

  /** Waits until the table is in front, and its footer says that it lists `count` records. */
  waitForCount(count) {
    const listed = new RegExp(`^${count.toLocaleString("en")} (of [\\d,]+ )?(request|event)`);
    return this.waitForText(listed, this.page.locator(".footer"));
  }

  /** Waits until the tab called `name` is the chosen one. */
  waitForTab(name) {
    return this.page.getByRole("tab", { name, exact: true, selected: true }).waitFor();
  }

  /** Waits until the keyboard focus is on the element `target`. */
  waitForFocus(target) {
    return target.and(this.page.locator(":focus")).waitFor({ state: "attached" });
  }

  /** The card that has this title. */
  card(title) {
    return this.page.locator(".card", { has: this.page.getByRole("heading", { name: title, exact: true }) });
  }

  /** Types a filter and applies it. */
  async applyFilter(text) {
    // The space ends the last term, as it does when a person types on.
    await this.page.getByRole("combobox", { name: "Filter", exact: true }).fill(`${text} `);
    await this.page.keyboard.press("Enter");
  }

  /** Filters the table down to one record, and opens that. */
  async showRecord(ordinal) {
    await this.applyFilter(`ordinal:${ordinal}`);
    await this.waitForRows([ordinal]);
    await this.rows.first().click();
    await this.record.locator("header").getByText(`#${ordinal}`, { exact: true }).waitFor();
  }

  /** Clicks a tab, waits until its work is done, and asserts that the page then holds no credential. */
  async openTab(name) {
    const { page } = this;
    await page.getByRole("tab", { name, exact: true }).click();
    // Lets a frame be drawn, so that the progress bar is there if the tab has work to do.
    await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve))));
    await page.waitForFunction(() => !document.querySelector("progress"));
    assert.doesNotMatch(await page.locator(".app").innerHTML(), CREDENTIAL);
  }

  /** Opens each tab of the list called `listName` in turn, and calls `check` with the tab's name. */
  async openEachTab(listName, check = () => {}) {
    const tabs = this.page.getByRole("tablist", { name: listName }).getByRole("tab");
    // `allTextContents` does not wait, and with no tabs nothing would be checked.
    await tabs.first().waitFor();
    for (const name of await tabs.allTextContents()) {
      await this.openTab(name);
      await check(name);
    }
  }

  /** Goes back in the history. `page.goBack` never returns in Firefox if the URL's fragment changes. */
  goBack() {
    return this.#traverseHistory(-1);
  }

  /** Goes forward in the history. */
  goForward() {
    return this.#traverseHistory(1);
  }

  async #traverseHistory(steps) {
    await this.page.evaluate((steps) => {
      globalThis.hasTraversed = false;
      addEventListener("popstate", () => Object.assign(globalThis, { hasTraversed: true }), { once: true });
      history.go(steps);
    }, steps);
    await this.page.waitForFunction(() => globalThis.hasTraversed);
  }

  /** Clicks a button that starts a download, and returns the `name` that is suggested and the `path` of the file. */
  async download(buttonName) {
    const started = this.page.waitForEvent("download");
    const clicked = this.page.getByRole("button", { name: buttonName }).click();
    const [download] = await Promise.all([started, clicked]);
    return { name: download.suggestedFilename(), path: await download.path() };
  }

  /** Asserts that axe finds no fault of accessibility in the page as it is. `place` names it in a failure. */
  async assertAccessible(place) {
    // Loads axe once. The final 0 keeps Playwright from sending all of it back as the result.
    await this.page.evaluate(`globalThis.axe || (() => { ${axe.source} })(); 0`);
    const { violations } = await this.page.evaluate(() => globalThis.axe.run({ preload: false }));
    assert.deepEqual(violations.map(describeViolation), [], place);
  }
}

/** One of axe's violations as a line: the rule, and the first element that breaks it. */
function describeViolation({ id, nodes }) {
  const [element] = nodes;
  return `${id}: ${element.html.slice(0, 200)} ${element.failureSummary}`;
}
