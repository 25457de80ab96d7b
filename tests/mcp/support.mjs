// Starts `afterwire mcp` under the official client, in a folder that is removed afterwards.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

export const BINARY = process.env.AFTERWIRE;

export const fixture = (name) => fileURLToPath(new URL(`../../fixtures/${name}`, import.meta.url));

export const cli = (...words) => JSON.parse(execFileSync(BINARY, [...words, "--json"], { maxBuffer: 1 << 30 }));

export const retained = (evidence_id) => ({ kind: "retained-evidence", evidence_id });

export function folder(t) {
  const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "afterwire-test-")));
  t.after(() => fs.rmSync(root, { recursive: true }));
  const at = (name) => path.join(root, name);
  const file = (name, content) => (fs.writeFileSync(at(name), content), at(name));
  return { root, at, file, copy: (name) => file(name, fs.readFileSync(fixture(name))) };
}

/** A valid HAR of `copies` entries, whose responses have that content. */
export function har(content, copies = 1) {
  const { log } = JSON.parse(fs.readFileSync(fixture("bookshop.har")));
  const [first] = log.entries;
  const response = { ...first.response, headers: [], content: { size: 0, mimeType: "text/plain", ...content } };
  const entries = Array(copies).fill(JSON.stringify({ ...first, response }));
  return JSON.stringify({ log: { ...log, entries: [] } }).replace('"entries":[]', () => `"entries":[${entries}]`);
}

export async function connect(t, { args = [], env } = {}) {
  const transport = new StdioClientTransport({ command: BINARY, args: ["mcp", ...args], env });
  const client = new Client({ name: "test", version: "1" });
  await client.connect(transport);
  t.after(() => client.close());

  const raw = (name, args, options) => client.callTool({ name, arguments: args }, undefined, options);
  const answer = async (isError, ...request) => {
    const result = await raw(...request);
    assert.equal(result.isError, isError, result.content[0].text.slice(0, 1000));
    assert.deepEqual(JSON.parse(result.content[0].text), result.structuredContent);
    return result.structuredContent;
  };
  const call = (...request) => answer(false, ...request);
  return {
    client,
    pid: transport.pid,
    raw,
    call,
    refusal: async (...request) => (await answer(true, ...request)).error,
    settings: (update = {}) => call("update_analysis_settings", update),
    view: async (id, view) => (await call("inspect_analysis_view", { source: retained(id), view })).normalized_result,
    /** The id of the Evidence that a summary leaves retained. */
    retain: async (capture_path, more) =>
      (await call("inspect_web_network_capture", { capture_path, detail: "summary", ...more })).normalized_result
        .parent_evidence_id,
  };
}
