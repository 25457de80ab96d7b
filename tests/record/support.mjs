// Servers on loopback, and `afterwire record` with a temporary folder of its own.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { on, once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { text } from "node:stream/consumers";

import { BINARY, tempFolder } from "../support.mjs";

export * from "../mcp/support.mjs";

export const html = (body, headers) => [200, body, { "content-type": "text/html; charset=utf-8", ...headers }];

/** `answer` gives a status, a body and headers, or nothing to leave the request waiting. */
export async function listen(t, answer) {
  const server = http.createServer(async (request, response) => {
    const [status, body, headers] = (await answer(request, new URL(request.url, "http://localhost"), await text(request))) ?? [];
    if (status) response.writeHead(status, { ...(body && { "content-length": Buffer.byteLength(body) }), ...headers }).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const stop = () => server.close().closeAllConnections();
  t.after(stop);
  return { url: `http://127.0.0.1:${server.address().port}`, server, stop };
}

/** Resolves once `server` gets a request for `path`. */
export async function requested(server, path) {
  for await (const [request] of on(server, "request")) if (request.url === path) return;
}

/** Starts a recording. When it has `ended`, no browser of its own runs and no file of one is left. */
export function start(t, scenario, { words = [], env } = {}) {
  const files = tempFolder(t);
  const temporary = tempFolder(t).root;
  const source = scenario ? [files.write("scenario.json", JSON.stringify(scenario))] : [];
  const file = files.path("visit.json");
  const child = spawn(BINARY, ["record", ...source, "-o", file, "--json", ...words], {
    env: { ...process.env, TMPDIR: temporary, ...env },
  });
  const ended = Promise.all([text(child.stdout), once(child, "exit")]).then(([output, [status]]) => {
    assert.deepEqual([fs.readdirSync(temporary), running(temporary)], [[], []]);
    const { error, normalized_result: summary } = JSON.parse(output);
    const stored = fs.existsSync(file) ? fs.readFileSync(file, "utf8") : null;
    const entries = stored && JSON.parse(stored).normalized_result.records.map((record) => record.reported);
    const entry = (path) => entries.find(({ request }) => new URL(request.url).pathname === path);
    return { status, error, summary, file, stored, entries, entry };
  });
  t.after(() => child.kill());
  return { child, ended, temporary };
}

/** Makes a recording that must succeed. It takes the arguments of `start`. */
export async function record(...request) {
  const recorded = await start(...request).ended;
  assert.equal(recorded.status, 0, JSON.stringify(recorded.error?.message));
  return recorded;
}

/** The ids of the processes whose command line has that text, where the system lists them. */
export function running(mark) {
  const has = (id) => {
    try {
      return fs.readFileSync(`/proc/${id}/cmdline`, "utf8").includes(mark);
    } catch {
      return false;
    }
  };
  return fs.existsSync("/proc") ? fs.readdirSync("/proc").filter(has) : [];
}
