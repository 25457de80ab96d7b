// Two visits to the front end: the casual one that is recorded, and the test, which does other things.
//
// Neither knows what answers its page. A wait that does not end in time throws, so each is also an assertion.

import assert from "node:assert/strict";

import { NOTICES, PASSWORD, USER } from "./backend.mjs";

/** Looks at each page once, tries one filter, and makes each kind of write once. */
export async function casualVisit(page, url) {
  const app = new Chores(page);
  await app.signIn(url);
  await app.waitForText(NOTICES.at(-1));
  await app.click("Next", "Page 2, 10 in all");
  await app.click("Next", "Page 3, 10 in all");
  await app.show("kitchen", "Page 1, 4 in all");
  await app.save("Wipe the shelves", "kitchen", "Page 1, 5 in all");
  await app.clickInRow("Clean the oven", "Edit");
  await app.save("Scrub the oven", "kitchen", "Scrub the oven (kitchen)");
  await app.clickInRow("Descale the kettle", "Delete");
  await app.waitForText("Page 1, 4 in all");
  await app.click("Export", "queued, running, done");
}

/** The test. `name` goes into what it writes, so that it would notice another worker's writes. */
export async function testVisit(page, url, name) {
  const app = new Chores(page);
  await app.signIn(url);
  assert.deepEqual(await app.appearance(), { headingColour: "rgb(0, 90, 60)", logoWidth: 24 });

  await app.show("garden", "Page 1, 3 in all");
  await app.save(`Water the beans for ${name}`, "garden", "Page 1, 4 in all");
  await app.clickInRow("Prune the roses", "Edit");
  await app.save(`Dry the roses for ${name}`, "attic", "Page 1, 3 in all");
  await app.clickInRow("Rake the leaves", "Delete");
  await app.waitForText("Page 1, 2 in all");
  assert.deepEqual(await app.rows(), ["Mow the lawn (garden)", `Water the beans for ${name} (garden)`]);

  await app.show("all", "Page 1, 10 in all");
  assert.equal((await app.rows()).at(-1), `Dry the roses for ${name} (attic)`);
  await app.click("Next", "Page 2, 10 in all");
  assert.deepEqual(await app.rows(), [
    "Patch the roof (attic)",
    "Defrost the freezer (kitchen)",
    "Mow the lawn (garden)",
    "Oil the hatch (attic)",
  ]);

  await app.click("Export", "queued, running, done");
  await app.waitForText(NOTICES.at(-1));
  assert.deepEqual(await page.locator("#notices li").allTextContents(), NOTICES);
}

/** The front end in a page. Where a method takes `expected`, it ends when that text is shown. */
export class Chores {
  constructor(page) {
    this.page = page;
  }

  waitForText(expected) {
    return this.page.getByText(expected, { exact: true }).waitFor();
  }

  async signIn(url) {
    await this.page.goto(url);
    await this.page.getByLabel("User").fill(USER);
    await this.page.getByLabel("Password").fill(PASSWORD);
    await this.click("Sign in", "Page 1, 10 in all");
  }

  async click(button, expected) {
    await this.page.getByText(button, { exact: true }).click();
    await this.waitForText(expected);
  }

  clickInRow(title, button) {
    return this.page.locator("#chores li", { hasText: title }).getByText(button).click();
  }

  async show(room, expected) {
    await this.page.locator("#filter").selectOption({ label: room });
    await this.waitForText(expected);
  }

  async save(title, room, expected) {
    await this.page.getByLabel("Title").fill(title);
    await this.page.getByLabel("Room").fill(room);
    await this.click("Save", expected);
  }

  rows() {
    return this.page.locator("#chores span").allTextContents();
  }

  /** What shows that the style sheet and the image have come. */
  appearance() {
    return this.page.locator("h1").evaluate(async (heading) => {
      const logo = heading.querySelector("img");
      await logo.decode();
      return { headingColour: getComputedStyle(heading).color, logoWidth: logo.naturalWidth };
    });
  }
}
