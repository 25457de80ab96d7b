// What the two sites on react-admin share: how they are built and served, and how a person works their widgets.

import fs from "node:fs";
import path from "node:path";
import { build } from "esbuild";
import { repository } from "../support.mjs";
import { HOME } from "./backend.mjs";
import { settle } from "./browser.mjs";

const INDEX = '<!doctype html><meta charset="utf-8"><title>Admin</title><body><script src="/app.js"></script>';

/** Bundles `sites/NAME.jsx` to call the API at `api`. */
export async function buildSite(backend, name, api) {
  fs.mkdirSync(path.join(backend.folder, "site"));
  backend.write("site/index.html", INDEX);
  await build({
    entryPoints: [repository(`tests/journeys/sites/${name}.jsx`)],
    outfile: path.join(backend.folder, "site/app.js"),
    nodePaths: [`${HOME}/npm/node_modules`],
    define: { API: JSON.stringify(api) },
    jsx: "automatic",
    bundle: true,
    minify: true,
  });
}

/** Serves the bundle from an origin of its own, as a development server would. */
export function serveSite(backend, origin) {
  const { hostname, port } = new URL(origin);
  return backend.start(origin, ["python", "-m", "http.server", "--bind", hostname, "--directory", "site", port]);
}

/** The texts of a column of the table, from the top. */
export function column(page, source) {
  return page.locator(`td.column-${source}`).allInnerTexts();
}

/** What the pager says, such as `1-10 of 18`. */
export function range(page) {
  return page.locator(".MuiTablePagination-displayedRows").innerText();
}

export async function choose(page, label, option) {
  await page.getByRole("combobox", { name: label }).click();
  await page.getByRole("option", { name: option, exact: true }).click();
  await settle(page);
}

export async function type(page, label, text) {
  await page.getByLabel(label, { exact: true }).fill(text);
  await settle(page);
}

export async function search(page, text) {
  await page.getByPlaceholder("Search").fill(text);
  await settle(page);
}

export async function sortBy(page, source) {
  await page.locator(`th [data-field="${source}"]`).click();
  await settle(page);
}

export async function openRow(page, text) {
  await page.getByRole("cell", { name: text, exact: true }).click();
  await settle(page);
}

export async function selectRow(page, text) {
  await page.getByRole("row").filter({ hasText: text }).getByRole("checkbox").check();
}

/** Waits out the notice of a write. One that can be undone is only sent once its notice is gone. */
export async function notice(page, text) {
  const message = page.getByText(text);
  await message.waitFor();
  await page.mouse.move(0, 0);
  await message.waitFor({ state: "hidden" });
  await settle(page);
}
