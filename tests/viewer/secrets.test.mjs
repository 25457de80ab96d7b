// The viewer's Secrets panel.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { fixture, harOf, runJson, tempFolder, timedCall, viewerOpener } from "./support.mjs";

const openViewer = viewerOpener();
const BOOKSHOP = fixture("bookshop.har");

test("the sanitized copy is the command line's, after a review", async (t) => {
  const viewer = await openViewer(t, { file: BOOKSHOP });
  const { page } = viewer;
  await viewer.openTab("Secrets");
  // The fixture's secrets start with this word, and the panel lists them without their values.
  assert.doesNotMatch(await page.getByRole("tabpanel", { name: "Secrets" }).innerText(), /ORDINARY/);

  await page.getByLabel("Replace request header X-Api-Key").uncheck();
  await page.getByLabel("Further values").fill("ada.quill");
  const copy = await viewer.download("Download sanitized HAR");
  await viewer.waitForText("Wrote 26 calls");

  const expectedPath = tempFolder(t).path("copy.har");
  runJson("sanitize", BOOKSHOP, "-o", expectedPath, "--keep", "X-Api-Key", "--sensitive-value", "ada.quill");
  assert.equal(fs.readFileSync(copy.path, "utf8"), fs.readFileSync(expectedPath, "utf8"));
});

test("each option of `sanitize` gives the command line's copy", async (t) => {
  const viewer = await openViewer(t, { file: BOOKSHOP });
  const { page } = viewer;
  await viewer.applyFilter("-mime:css");
  await viewer.waitForCount(24);
  await viewer.openTab("Secrets");
  await page.getByRole("button", { name: "Only the listed requests" }).click();
  await viewer.waitForText("Only 24 of 26 requests");
  await page.getByLabel("Also personal data").check();
  await page.getByLabel("Keep the issuer").check();
  await page.getByLabel("Further names to replace").fill("sort");
  await page.getByLabel("Names to keep").fill("sid_visit\ntoken");
  await page.getByLabel("Types of bodies to drop").fill("image/*");
  const copy = await viewer.download("Download sanitized HAR");

  const expectedPath = tempFolder(t).path("copy.har");
  const names = ["--secret-name", "sort", "--keep", "sid_visit", "--keep", "token"];
  const options = ["--personal", "--keep-claims", "--drop-bodies", "image/*", ...names];
  runJson("sanitize", BOOKSHOP, "(-mime:css)", "-o", expectedPath, ...options);
  assert.equal(fs.readFileSync(copy.path, "utf8"), fs.readFileSync(expectedPath, "utf8"));
});

test("what a copy would keep is listed with its reason, before any download, and can be replaced", async (t) => {
  const value = "Zx81kQp0Lm4Vb7Rt2Yc9Wd";
  const entries = [timedCall(`https://shop.example/cart?handle=${value}`, new Date(1e12))];
  const viewer = await openViewer(t, { file: tempFolder(t).write("handle.har", harOf(entries)) });
  await viewer.openTab("Secrets");
  const kept = viewer.card("Kept, although it looks random");
  await viewer.waitForText("Neither its name nor its spelling is that of a secret", kept);
  assert.doesNotMatch(await kept.innerText(), new RegExp(value));

  await kept.getByLabel("Replace URL handle").click();
  await viewer.waitForText("nothing", kept);
  const copy = await viewer.download("Download sanitized HAR");
  assert.doesNotMatch(fs.readFileSync(copy.path, "utf8"), new RegExp(value));
});

test("a name that is kept says so if its value is replaced for another reason", async (t) => {
  const viewer = await openViewer(t, { file: fixture("cases/sharing/login.har") });
  await viewer.openTab("Secrets");
  // The same value is also the bearer token.
  await viewer.page.getByLabel("Replace URL access_token").uncheck();
  await viewer.waitForText("Still replaced", viewer.page.getByRole("row", { name: /URL access_token/ }));
});

test("a name that is kept is not said to be replaced because another in its URL is", async (t) => {
  const call = timedCall("https://shop.example/a?api_key=k3yV4lu3k3yV4lu3&password=hunter2hunter2", new Date(0));
  const viewer = await openViewer(t, { file: tempFolder(t).write("two.har", harOf([call])) });
  await viewer.openTab("Secrets");
  await viewer.page.getByLabel("Replace URL api_key").uncheck();
  await viewer.waitForText("Kept, as you chose", viewer.page.getByRole("row", { name: /URL api_key/ }));
});
