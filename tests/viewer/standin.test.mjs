// The viewer's Stand-in panel.

import assert from "node:assert/strict";
import { test } from "node:test";

import { fixture, harOf, readJson, runJson, tempFolder, timedCall, viewerOpener } from "./support.mjs";

const openViewer = viewerOpener();

test("the stand-in panel has the entities, and what to record for each operation", async (t) => {
  // The capture ends with its first write, which is then too little to learn from.
  const { log } = readJson(fixture("library/train.har"));
  const firstWriteIndex = log.entries.findIndex((entry) => entry.request.method === "POST");
  const entries = log.entries.slice(0, firstWriteIndex + 1);
  const capture = tempFolder(t).write("library.har", JSON.stringify({ log: { ...log, entries } }));
  const state = runJson("view", capture, '{"kind": "environment-state", "rules": "extended"}').normalized_result;

  const viewer = await openViewer(t, { file: capture });
  await viewer.openTab("Stand-in");
  await viewer.waitForText(state.coverage.operations.find((operation) => operation.to_record).to_record.replaceAll("`", ""));

  const { collection } = state.entities[0];
  const entitiesInCollection = state.entities.filter((entity) => entity.collection === collection);
  const cells = viewer.page.getByRole("cell", { name: collection, exact: true });
  assert.equal(await cells.count(), entitiesInCollection.length);
});

test("each thing to record is said once", async (t) => {
  const capture = fixture("apps/redmine/train.har.gz");
  const state = runJson("view", capture, '{"kind": "environment-state", "rules": "extended"}').normalized_result;
  const hints = state.coverage.operations.map((operation) => operation.to_record).filter(Boolean);
  assert.ok(new Set(hints).size < hints.length, "some operations share a hint");

  const viewer = await openViewer(t, { file: capture });
  await viewer.openTab("Stand-in");
  const shown = await viewer.card("To record").locator("td:first-child").allTextContents();
  assert.deepEqual(shown.sort(), [...new Set(hints)].map((hint) => hint.replaceAll("`", "")).sort());
});

test("the origin that is chosen in API or in Stand-in holds for both", async (t) => {
  const viewer = await openViewer(t, { file: fixture("cases/replay/several-origins.har") });
  const { page } = viewer;
  const originMenu = page.getByRole("combobox", { name: "Origin" }).filter({ visible: true });
  await viewer.openTab("API");
  await originMenu.selectOption({ label: "https://tides.ferry.example (1 call)" });
  await viewer.waitForText("/v1/height");

  await viewer.openTab("Stand-in");
  await viewer.waitForText("/v1/height", viewer.card("Served"));
  assert.equal(await viewer.card("Served").getByText("boats").count(), 0);
  await originMenu.selectOption({ label: "https://api.ferry.example (3 calls)" });
  await viewer.waitForText("/v1/boats", viewer.card("Served"));
});

test("a request can be tried: a write shows in a later read, until the state is reset", async (t) => {
  const viewer = await openViewer(t, { file: fixture("library/train.har") });
  const { page } = viewer;
  const answer = page.getByRole("region", { name: "Answer" });
  async function send(method, url) {
    await page.getByRole("textbox", { name: "Method" }).fill(method);
    await page.getByRole("textbox", { name: "URL" }).fill(url);
    await page.getByRole("button", { name: "Send" }).click();
  }
  await viewer.openTab("Stand-in");
  await page.getByLabel("Start from").selectOption({ label: "POST /api/books/" });
  await page.waitForFunction(() => document.querySelector(".request-line input").value === "POST");
  const body = page.getByRole("textbox", { name: "Body" });
  await body.fill(JSON.stringify({ ...JSON.parse(await body.inputValue()), title: "Never Recorded" }));
  await page.getByRole("button", { name: "Send" }).click();
  await viewer.waitForText("201", answer.locator(".status"));

  const id = await answer.locator(".tree > div", { hasText: '"id"' }).first().locator(".number").textContent();
  const bookUrl = `http://127.0.0.1:22040/api/books/${id}/`;
  await body.fill("");
  await send("GET", bookUrl);
  await viewer.waitForText("200", answer.locator(".status"));
  await viewer.waitForText('"Never Recorded"', answer);

  await page.getByRole("button", { name: "Reset the state" }).click();
  await viewer.waitForText("The state is as it was", answer);
  await send("GET", bookUrl);
  await viewer.waitForText("404", answer.locator(".status"));

  await send("GET", "https://elsewhere.example/api/books/");
  await viewer.waitForText("Refused", answer);
  await send("GET", "no URL");
  await viewer.waitForText("is no HTTP URL", answer);
});

test("a cookie that the stand-in sets is shown without its value", async (t) => {
  const signIn = timedCall("https://shop.example/api/session", new Date(0));
  const content = { mimeType: "application/json", text: "{}" };
  signIn.response = { status: 200, headers: [{ name: "Set-Cookie", value: "user=ada.quill; Path=/" }], content };
  const viewer = await openViewer(t, { file: tempFolder(t).write("session.har", harOf([signIn])) });
  await viewer.openTab("Stand-in");
  await viewer.page.waitForFunction(() => document.querySelector(".trial input")?.value);
  await viewer.page.getByRole("button", { name: "Send" }).click();
  await viewer.waitForText("user=REDACTED;");
});
