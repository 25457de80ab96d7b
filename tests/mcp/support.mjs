// Starts `afterwire mcp` under the official client, and calls its tools.

import assert from "node:assert/strict";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

import { BINARY } from "../support.mjs";

export * from "../support.mjs";

export const DIAGNOSE_TOOL = "diagnose_capture";
export const SEARCH_TOOL = "search_capture";
export const SHOW_TOOL = "show_record";
export const INSPECT_TOOL = "inspect_web_network_capture";
export const VIEW_TOOL = "inspect_analysis_view";
export const SETTINGS_TOOL = "update_analysis_settings";
export const EXPORT_TOOL = "export_evidence";
export const BUNDLE_TOOL = "export_environment_bundle";

/** The `source` argument for Evidence that the server has retained. */
export function retainedSource(evidenceId) {
  return { kind: "retained-evidence", evidence_id: evidenceId };
}

/** The `source` argument for a capture or an Evidence file. */
export function fileSource(path) {
  return { kind: "evidence-file", path };
}

/** The `source` argument for Evidence that is sent with the call. */
export function inlineSource(evidence) {
  return { kind: "inline", evidence };
}

/** Starts a server with these further arguments and this environment. It is stopped when the test `t` ends. */
export async function connect(t, { args = [], env } = {}) {
  const transport = new StdioClientTransport({ command: BINARY, args: ["mcp", ...args], env });
  const client = new Client({ name: "test", version: "1" });
  await client.connect(transport);
  t.after(() => client.close());

  /** Calls a tool, and returns the protocol's result unchecked. `options` are the client's, such as `signal`. */
  function callUnchecked(tool, toolArgs, options) {
    return client.callTool({ name: tool, arguments: toolArgs }, undefined, options);
  }

  /** Calls a tool, asserts that it succeeds, and returns its result. */
  async function call(tool, toolArgs) {
    const result = await callUnchecked(tool, toolArgs);
    return checkedContent(result, { isError: false });
  }

  /** Calls an everyday tool, asserts that it succeeds with one text and nothing else, and returns the JSON in that. */
  async function ask(tool, toolArgs) {
    const { content, ...rest } = await callUnchecked(tool, toolArgs);
    assert.deepEqual(rest, { isError: false }, content[0].text.slice(0, 1000));
    assert.equal(content.length, 1);
    return JSON.parse(content[0].text);
  }

  /** Calls a tool, asserts that it fails, and returns its error. */
  async function callExpectingError(tool, toolArgs) {
    const result = await callUnchecked(tool, toolArgs);
    return checkedContent(result, { isError: true }).error;
  }

  /** Applies `update`, if there is one, and returns the settings and the list of what is retained. */
  function settings(update = {}) {
    return call(SETTINGS_TOOL, update);
  }

  /** Returns the `normalized_result` of a view of retained Evidence. */
  async function view(evidenceId, request) {
    const evidence = await call(VIEW_TOOL, { source: retainedSource(evidenceId), view: request });
    return evidence.normalized_result;
  }

  /** Asks for a summary of a capture, and returns the id of the whole Evidence, which the server retains. */
  async function retain(capturePath, furtherArgs) {
    const summary = await call(INSPECT_TOOL, { capture_path: capturePath, detail: "summary", ...furtherArgs });
    return summary.normalized_result.parent_evidence_id;
  }

  return { client, pid: transport.pid, callUnchecked, call, ask, callExpectingError, settings, view, retain };
}

/** Returns a result's structured content, after asserting its outcome and that its text says the same. */
function checkedContent(result, { isError }) {
  const { text } = result.content[0];
  assert.equal(result.isError, isError, text.slice(0, 1000));
  assert.deepEqual(JSON.parse(text), result.structuredContent);
  return result.structuredContent;
}
