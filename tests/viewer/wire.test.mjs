// Packet captures and NetLogs in the viewer.

import assert from "node:assert/strict";
import { test } from "node:test";

import { fixture, runJson, viewerOpener } from "./support.mjs";

const openViewer = viewerOpener();
const CAPTURE = fixture("wire/chromium-h3.pcapng.gz");
const KEY_LOG = fixture("wire/chromium-h3.keys");

test("a key log that is dropped on an open capture decrypts it, in every panel", async (t) => {
  const viewer = await openViewer(t, { file: CAPTURE });
  await viewer.waitForText("there is no key to decrypt it");
  await viewer.dropFile(viewer.page.locator(".app"), KEY_LOG);
  // It now has failed calls, and so opens on their causes.
  await viewer.waitForText("/api/broken");
  await viewer.openTab("Requests");
  await viewer.waitForCount(runJson("stats", CAPTURE, "--keylog", KEY_LOG).calls);
  await viewer.showRecord(1);
  await viewer.waitForText(/request \d+.*response \d+/, viewer.record);
  await viewer.openTab("API");
  await viewer.waitForText("/api/books");
  assert.doesNotMatch(await viewer.page.content(), /PLANTED/);
});

test("a key log and its capture can be chosen together, in either order", async (t) => {
  const viewer = await openViewer(t);
  await viewer.chooseFile([KEY_LOG, CAPTURE]);
  await viewer.waitForText("/api/broken");
  assert.equal(await viewer.page.locator(".banner").count(), 0);
});

test("a key log by itself is told apart from a capture", async (t) => {
  const viewer = await openViewer(t);
  await viewer.chooseFile(KEY_LOG);
  await viewer.waitForText("a key log, with the secrets of TLS and no traffic");
});

test("a NetLog opens on its network errors", async (t) => {
  const viewer = await openViewer(t);
  await viewer.chooseFile(fixture("wire/netlog-errors.netlog.json.gz"));
  await viewer.waitForText("ERR_CERT_AUTHORITY_INVALID");
});
