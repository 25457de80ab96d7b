// The ways in which a browser can reach a stand-in.
//
// Each is a function of a test and of `{capture, pageOrigin, afterwire}`, the last being the npm package. It starts one
// stand-in, whose `openSession(name)` gives:
//
// - `pageUrl`: where the front end is
// - `contextOptions`, `attach(context)`: what sends a Playwright context's requests to that session
// - `override(override)`, `requests(filter)`: the session's overrides and journal

import assert from "node:assert/strict";

import { http } from "msw";
import { setupServer } from "msw/node";

import { serveStandIn } from "../support.mjs";
import { startRelay } from "./relay.mjs";

const SESSION_HEADER = "x-afterwire-session";

export const WAYS = {
  "through the port": throughPort,
  "through the proxy": throughProxy,
  "through a Playwright route": throughRoute,
  "through the fetch function": throughFetch,
  "through an MSW handler": throughMsw,
};

async function throughPort(t, { capture }) {
  const url = await serveStandIn(t, capture);
  return { openSession: (name) => serverSession(url, name, url, {}) };
}

async function throughProxy(t, { capture, pageOrigin }) {
  const url = await serveStandIn(t, capture);
  return { openSession: (name) => serverSession(url, name, pageOrigin, { proxy: { server: url } }) };
}

function serverSession(serverUrl, name, pageUrl, contextOptions) {
  const headers = { [SESSION_HEADER]: name };

  async function control(route, options) {
    const response = await fetch(`${serverUrl}/_afterwire/${route}`, { headers, ...options });
    const answer = await response.json();
    assert.ok(response.ok, JSON.stringify(answer));
    return answer;
  }

  return {
    pageUrl,
    contextOptions: { extraHTTPHeaders: headers, ...contextOptions },
    override: (override) => control("overrides", { method: "POST", body: JSON.stringify(override) }),
    requests: async (filter) => (await control(`requests?${new URLSearchParams({ filter })}`)).requests,
  };
}

async function throughRoute(t, { capture, pageOrigin, afterwire }) {
  const standIn = await openInProcess(t, afterwire, capture);
  function openSession(name) {
    const session = standIn.session(name);
    return { pageUrl: pageOrigin, attach: (context) => session.route(context), ...controls(session) };
  }
  return { openSession };
}

async function throughFetch(t, { capture, pageOrigin, afterwire }) {
  const standIn = await openInProcess(t, afterwire, capture);
  return relayedTo(t, standIn.fetch, standIn, pageOrigin);
}

async function throughMsw(t, { capture, pageOrigin, afterwire }) {
  const standIn = await openInProcess(t, afterwire, capture);
  const server = setupServer(standIn.handler(http));
  server.listen({ onUnhandledRequest: "error" });
  t.after(() => server.close());
  // This is now the `fetch` that MSW intercepts.
  return relayedTo(t, globalThis.fetch, standIn, pageOrigin);
}

async function openInProcess(t, afterwire, capture) {
  const standIn = await afterwire.standIn(capture);
  t.after(standIn.close);
  return standIn;
}

async function relayedTo(t, fetch, standIn, pageUrl) {
  const relay = await startRelay(fetch);
  t.after(relay.stop);
  function openSession(name) {
    const contextOptions = { proxy: { server: relay.origin }, extraHTTPHeaders: { [SESSION_HEADER]: name } };
    return { pageUrl, contextOptions, ...controls(standIn.session(name)) };
  }
  return { openSession };
}

function controls(session) {
  return { override: session.override, requests: (filter) => session.journal(filter).requests };
}
