import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { cli, fixture, folder, viewer } from "./support.mjs";

const visit = viewer();
const file = fixture("bookshop.har");

test("the sample opens, sorts, filters and exports", async (t) => {
  const { page, sees, shows, filter, download } = await visit(t);
  await sees("Nothing is uploaded");
  await page.getByRole("button", { name: "Try a sample" }).click();
  await sees("26 requests");
  await page.getByRole("button", { name: "Time", exact: true }).click();
  await shows([2, 1, 3], false);
  await page.getByRole("button", { name: "#", exact: true }).click();
  await page.getByRole("button", { name: "Failed" }).click();
  await shows([13]);
  await filter("body:refresh_token or status:302", [5, 8]);
  await sees("2 of 26 requests");
  const exported = await download("Export HAR");
  assert.equal(cli("stats", exported.path).calls, 2);
  await page.getByRole("button", { name: "Failed" }).click();
  await sees("Nothing matches");
  await filter("staus:1");
  await sees("Did you mean `status:`?");
});

test("the filter suggests keys, and then the capture's own values", async (t) => {
  const { page, shows } = await visit(t, { file });
  await page.keyboard.press("/");
  await page.keyboard.type("meth");
  await page.getByRole("option", { name: "method:", exact: true }).click();
  await page.getByRole("option", { name: "method:POST" }).waitFor();
  assert.deepEqual(await page.getByRole("option").allTextContents(), ["method:GET", "method:POST"]);
  for (const key of ["ArrowUp", "Enter"]) await page.keyboard.press(key);
  await shows([5, 15]);
});

test("a drag or a slider picks a stretch of time", async (t) => {
  const { page, rows, sees, shows, download } = await visit(t, { file });
  const { x, y, width } = await page.locator(".strip").boundingBox();
  await page.mouse.move(x + 1, y + 9);
  await page.mouse.down();
  await page.mouse.move(x + width * 0.3, y + 9);
  await page.mouse.up();
  await sees(/^\d+ of 26 requests/);
  await shows([0, 1], false);
  assert.equal(cli("stats", (await download("Export HAR")).path).calls, await rows.count());
  await page.getByTitle("Show all of the time").click();
  await sees(/^26 requests/);
  await page.getByLabel("Start of the time window").fill("99");
  await sees(/^\d of 26 requests/);
});

test("the keyboard reaches every row of a table that has only those in sight", async (t) => {
  const entry = (at) => ({ request: { method: "GET", url: `https://shop.example/${at}` }, response: { status: 200 } });
  const entries = Array.from({ length: 20_000 }, (_, at) => entry(at));
  const { page, rows, record, sees } = await visit(t, { file: folder(t).file("long.har", JSON.stringify({ log: { entries } })) });
  await page.getByRole("grid").focus();
  for (const [key, path] of [["ArrowDown", 0], ["ArrowDown", 1], ["End", 19999], ["ArrowUp", 19998]]) {
    await page.keyboard.press(key);
    await record.getByRole("heading", { name: `GET /${path}`, exact: true }).waitFor();
    await page.getByRole("row", { selected: true }).getByText(`/${path}`, { exact: true }).waitFor();
  }
  assert.ok((await rows.count()) < 60);
  await page.keyboard.press("Enter");
  await page.keyboard.press("Escape");
  await record.waitFor({ state: "detached" });
  await page.keyboard.press("Home");
  await sees("GET /0", record);
});

test("a record shows its redactions and its JSON, and gives curl, its body and a value's trail", async (t) => {
  const { page, record, sees, show, tab, download } = await visit(t, { file });
  await show(6);
  await sees("/log/entries/6", record);
  await sees(/sid_login=\s*redacted/, record);
  await sees(/Bearer\s+redacted/, record);
  await page.getByRole("button", { name: "Copy as curl" }).click();
  await sees("Copied");
  assert.match(await page.evaluate(() => navigator.clipboard.readText()), /^curl .*Bearer REDACTED/s);

  await tab("Response");
  await record.getByRole("button", { name: "Value" }).first().click();
  await sees(/^\d+ (members|items)$/, record);
  const saved = await download("Save");
  assert.equal(saved.name, "6-response.json");
  assert.equal(fs.readFileSync(saved.path, "utf8"), cli("show", file, "6").response.body.text);

  await tab("Headers");
  const token = record.locator(".pairs > div", { has: page.getByText("token", { exact: true }) });
  await token.hover();
  await token.getByRole("button").click();
  await sees("URL token", record);
});

test("images, bytes, messages and timings are laid out", async (t) => {
  const { record, sees, show, tab } = await visit(t, { file: fixture("varied.mitm") });
  await show(14);
  await tab("Response");
  assert.ok(await record.getByRole("img").evaluate((image) => image.decode().then(() => image.naturalWidth)));
  await tab("Timing");
  await sees("wait", record);
  await show(18);
  await tab("Response");
  await sees(/^0000 +00 ff fe/, record);
  await show(20);
  await tab("Messages");
  await record.getByRole("button", { name: /received/ }).first().click();
  await record.locator(".messages :is(pre, .tree)").waitFor();
});

test("a dropped schema names the fields of a protobuf body", async (t) => {
  const { record, sees, show, tab, drop } = await visit(t, { file: fixture("grpc-web.mitm") });
  await show(11);
  await tab("Response");
  await sees("This is a guess", record);
  await drop(record.locator(".inner"), fixture("proto/bookshop.proto"));
  await sees("Add the files that it imports", record);
  await drop(record.locator(".inner"), fixture("proto/money.proto"));
  await sees("bookshop.v1.Book", record);
  await sees('"title"', record);
});
