import assert from "node:assert/strict";
import fs from "node:fs";
import { gzipSync } from "node:zlib";
import { test } from "node:test";

import { cli, fixture, folder, viewer } from "./support.mjs";

const visit = viewer();
const file = fixture("bookshop.har");

test("each format opens, and each of its panels shows", async (t) => {
  const own = folder(t);
  const gzipped = own.file("bookshop.har.gz", gzipSync(fs.readFileSync(file)));
  const evidence = own.file("evidence.json", JSON.stringify(cli("inspect", file, "--lenient")));
  const names = ["proxy.har", "bookshop.har.zip", "weather.saz", "varied.mitm", "grpc-web.mitm", "loss.qlog", "released/0.1.0/visit.json"];
  const { page, choose, sees, show, tour } = await visit(t);
  for (const path of [...names.map(fixture), gzipped, evidence]) {
    await choose(path);
    const { total_records } = cli("inspect", path, "--lenient", "--detail", "summary").normalized_result;
    await page.getByRole("heading", { name: path.split("/").at(-1), exact: true }).waitFor();
    await sees(new RegExp(`^${total_records} (requests|events)`));
    await show(1);
    await tour("Parts of the record");
    await tour("Panels");
    assert.deepEqual(await page.getByRole("alert").allTextContents(), [], path);
  }
});

test("a chart of the overview filters the table", async (t) => {
  const { page, sees, shows, tab } = await visit(t, { file });
  for (const [bar, ordinals] of [[/^304/, [10, 17]], [/^127.0.0.1/, [19]], [/app\.js 4 calls/, [2, 11, 18, 23]], [/^GET http.*site\.css/, [1, 10, 17, 22]]]) {
    await tab("Overview");
    await sees("Deviations");
    await page.getByRole("button", { name: bar }).click();
    await shows(ordinals);
  }
});

test("the stand-in panel has the entities, and what to record for each write that is withheld", async (t) => {
  const { log } = JSON.parse(fs.readFileSync(fixture("library/train.har")));
  const untilFirstWrite = log.entries.slice(0, log.entries.findIndex((own) => own.request.method === "POST") + 1);
  const file = folder(t).file("library.har", JSON.stringify({ log: { ...log, entries: untilFirstWrite } }));
  const { page, sees, tab } = await visit(t, { file });
  await tab("Stand-in");
  const { entities, coverage } = cli("view", file, '{"kind": "environment-state", "rules": "extended"}').normalized_result;
  await sees(coverage.writes.withheld[0].hint);
  assert.equal(await page.getByRole("cell", { name: entities[0].collection, exact: true }).count(), entities.filter((own) => own.collection === entities[0].collection).length);
});

test("the API panel leads to an endpoint's calls, and gives the command line's OpenAPI", async (t) => {
  const { page, shows, tab, download } = await visit(t, { file });
  await tab("API");
  const document = await download("Download OpenAPI");
  assert.deepEqual(JSON.parse(fs.readFileSync(document.path)), cli("api", file, "--openapi"));
  await page.getByRole("button", { name: "/api/v1/books", exact: true }).click();
  await shows([6, 7]);
});

test("the sanitized copy is the command line's, after a review", async (t) => {
  const { page, sees, tab, download } = await visit(t, { file });
  await tab("Secrets");
  assert.doesNotMatch(await page.getByRole("tabpanel", { name: "Secrets" }).innerText(), /ORDINARY/);
  await page.getByLabel("Replace request header X-Api-Key").uncheck();
  await page.getByLabel("Further values").fill("ada.quill");
  const [copy, expected] = [await download("Download sanitized HAR"), folder(t).at("copy.har")];
  await sees("Wrote 26 calls");
  cli("sanitize", file, "-o", expected, "--keep", "X-Api-Key", "--sensitive-value", "ada.quill");
  assert.equal(fs.readFileSync(copy.path, "utf8"), fs.readFileSync(expected, "utf8"));
});

test("a second capture of the same name is compared, and the first stays open", async (t) => {
  const { page, sees, tab, drop } = await visit(t, { file });
  const { log } = JSON.parse(fs.readFileSync(file));
  log.entries[6].response.status = 500;
  await tab("Compare");
  await drop(page.getByText("Drop a second capture here"), folder(t).file("bookshop.har", JSON.stringify({ log })));
  await page.getByRole("insertion").getByText("500").waitFor();
  await page.getByRole("button", { name: "#6" }).click();
  await sees("200 OK");
});

test("a qlog's streams, losses, window and round trips are drawn", async (t) => {
  const { page, record, sees, tab } = await visit(t, { file: fixture("loss.qlog") });
  await tab("Connection");
  for (const name of ["repeat", "packet declared lost", "congestion window", "smoothed"]) await sees(name);
  await page.getByRole("img", { name: "The stream's offsets over time" }).click();
  await sees('"stream_id"', record);
});

for (const [colorScheme, width] of [["light", 1440], ["dark", 1280], ["light", 400]]) {
  test(`every panel passes axe in the ${colorScheme} theme, ${width} pixels wide`, async (t) => {
    const { page, open, choose, sees, show, tour, audit } = await visit(t, { colorScheme, viewport: { width, height: 800 } });
    const check = async (place) => {
      await audit(place);
      assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), place);
    };
    await sees("Drop a capture here");
    await check("start");
    await open(file);
    await tour("Panels", check);
    await page.getByLabel("Choose a second capture").setInputFiles(fixture("proxy.har"));
    await sees("Differences");
    await check("differences");
    await page.getByRole("tab", { name: "Requests" }).click();
    await show(5);
    await tour("Parts of the record", check);
    await choose(fixture("loss.qlog"));
    await sees(/\d+ events/);
    await tour("Panels", check);
  });
}
