// The viewer's pane for one record: its outcome, its curl command, its cookies, its initiators and its JSON.

import assert from "node:assert/strict";
import { test } from "node:test";

import { fixture, harOf, runJson, tempFolder, timedCall, viewerOpener } from "./support.mjs";

const openViewer = viewerOpener();
const BOOKSHOP = fixture("bookshop.har");
const GRPC = fixture("grpc-web.mitm");

test("a curl command without its body comes with a warning", async (t) => {
  const call = timedCall("https://shop.example/cart", new Date(1e12));
  const headers = [{ name: "Content-Length", value: "68" }];
  const entries = [{ ...call, request: { ...call.request, method: "POST", headers, bodySize: 68 } }, call];
  const viewer = await openViewer(t, { file: tempFolder(t).write("no-body.har", harOf(entries)) });
  const { record } = viewer;
  await viewer.showRecord(0);
  await record.getByRole("button", { name: "Copy as curl" }).click();
  await record.getByRole("alert").getByText("The request body is unknown").waitFor();

  await viewer.showRecord(1);
  await record.getByRole("button", { name: "Copy as curl" }).click();
  await record.getByRole("button", { name: "Copied", exact: true }).waitFor();
  assert.equal(await record.getByRole("alert").count(), 0);
});

test("a gRPC call that failed under a 200 looks failed, in its row and in its record", async (t) => {
  const viewer = await openViewer(t, { file: GRPC });
  const failedRows = viewer.rows.filter({ has: viewer.page.locator(".status.bad") });
  assert.deepEqual(await failedRows.locator(".ordinal").allTextContents(), ["1", "5"]);

  await viewer.showRecord(5);
  await viewer.record.locator("header").getByRole("img", { name: "failed" }).waitFor();
  await viewer.waitForText(runJson("show", GRPC, "5").error, viewer.record);
});

test("a gRPC call keeps the types of its path after a message type was chosen", async (t) => {
  const viewer = await openViewer(t, { file: GRPC });
  const { record } = viewer;
  await viewer.showRecord(11);
  await viewer.openTab("Response");
  await record.getByLabel("Choose a schema").setInputFiles([fixture("proto/bookshop.proto"), fixture("proto/money.proto")]);
  await record.getByLabel("Message type").fill("bookshop.v1.ImportSummary");
  await record.getByLabel("Message type").press("Enter");

  await viewer.showRecord(10);
  await viewer.waitForText(/bookshop\.v1\.Book\b/, record);
  await viewer.openTab("Payload");
  await viewer.waitForText("bookshop.v1.BookQuery", record);
});

test("the chosen message type is for a body whose path names none", async (t) => {
  const call = timedCall("https://shop.example/book", new Date(1e12));
  const content = { mimeType: "application/x-protobuf", encoding: "base64", text: "CAc=" };
  const file = tempFolder(t).write("plain.har", harOf([{ ...call, response: { status: 200, content } }]));
  const viewer = await openViewer(t, { file });
  const { record } = viewer;
  await viewer.showRecord(0);
  await viewer.openTab("Response");
  await record.getByLabel("Choose a schema").setInputFiles([fixture("proto/bookshop.proto"), fixture("proto/money.proto")]);
  await record.getByLabel("Message type").fill("bookshop.v1.BookQuery");
  await record.getByLabel("Message type").press("Enter");
  await viewer.waitForText("it is read as the one that you gave", record);
  await viewer.waitForText("bookshop.v1.BookQuery", record.locator(".facts"));
});

test("a token is traced into a bearer header and a cookie, and neither value is shown", async (t) => {
  const token = "k7Qm2Vx9Lp4Zr8Tb";
  const [issuing, bearing, carrying] = [0, 1, 2].map((n) => timedCall(`https://shop.example/${n}`, new Date(1e12 + n)));
  issuing.response.content = { mimeType: "application/json", text: JSON.stringify({ token }) };
  bearing.request.headers = [{ name: "Authorization", value: `Bearer ${token}` }];
  carrying.request.headers = [{ name: "Cookie", value: `sid=${token}; other=CANARY-1` }];
  const viewer = await openViewer(t, { file: tempFolder(t).write("token.har", harOf([issuing, bearing, carrying])) });
  const { record } = viewer;
  await viewer.showRecord(0);
  await viewer.openTab("Response");
  await record.getByRole("button", { name: "Trace this value" }).press("Enter");

  await viewer.waitForText("Found in 3 places.", record);
  const places = await record.locator("tbody tr").allInnerTexts();
  assert.match(places[1], /Authorization/);
  assert.match(places[2], /cookie/i);
  assert.doesNotMatch(places.join(), new RegExp(`${token}|CANARY`));
});

test("cookies have their attributes and no values", async (t) => {
  const viewer = await openViewer(t, { file: BOOKSHOP });
  await viewer.showRecord(5);
  await viewer.openTab("Cookies");
  const cookies = await viewer.record.locator(".pairs > div").allInnerTexts();
  assert.deepEqual(
    cookies.map((text) => text.trim().split(/\s+/).join(" ")),
    [
      "sid_login redacted Path=/ HttpOnly",
      "sid_refresh redacted Path=/api Expires=2031-01-01T00:00:00Z",
      "sid_visit redacted",
    ],
  );
});

test("server-sent events are listed one by one", async (t) => {
  const viewer = await openViewer(t, { file: fixture("varied.mitm") });
  await viewer.showRecord(6);
  await viewer.openTab("Events");
  await viewer.record.getByRole("button", { name: /update #2/ }).click();
  await viewer.waitForText('"sonnet café"', viewer.record.locator(".tree"));
});

test("a request's initiators are listed from the first, and each can be opened", async (t) => {
  const viewer = await openViewer(t, { file: BOOKSHOP });
  const { record } = viewer;
  await viewer.showRecord(10);
  await viewer.openTab("Initiator");
  const chain = record.locator(".chain");
  assert.deepEqual(await chain.getByRole("button").allTextContents(), ["#0", "#8", "#9", "#10"]);
  await viewer.waitForText("redirect", chain);
  await viewer.waitForText("a guess from its Referer", chain);

  await chain.getByRole("button", { name: "#8" }).click();
  await record.getByRole("heading", { name: "GET /old-books" }).waitFor();
});

test("JSON folds, and a search leaves its matches with the way to each", async (t) => {
  const body = { shelves: [{ title: "Dune", year: 1965 }, { title: "Emma" }], owner: { name: "Ada" } };
  const call = timedCall("https://shop.example/shelves", new Date(1e12));
  call.response.content = { mimeType: "application/json", text: JSON.stringify(body) };
  const viewer = await openViewer(t, { file: tempFolder(t).write("shelves.har", harOf([call])) });
  const { record } = viewer;
  const lines = () => record.locator(".tree > div").allTextContents();
  await viewer.showRecord(0);
  await viewer.openTab("Response");

  await record.getByRole("button", { name: "Fold all" }).click();
  await viewer.waitForText("2 items", record);
  assert.deepEqual(await lines(), ["{", '"shelves": [2 items],', '"owner": {1 member}', "}"]);

  await record.getByLabel("Search the JSON").fill("dune");
  await viewer.waitForText("1 line found", record);
  assert.deepEqual(await lines(), ["{", '"shelves": [', "{", '"title": "Dune",', "},", "],", "}"]);
  assert.equal(await record.locator("mark").textContent(), "Dune");
});
