// Starts `afterwire mcp` under the official client.

import assert from "node:assert/strict";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

import { BINARY } from "../support.mjs";

export * from "../support.mjs";

export const retained = (evidence_id) => ({ kind: "retained-evidence", evidence_id });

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
