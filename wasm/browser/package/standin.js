// A stand-in in this process: its sessions, their controls, and the three ways to reach it.
import { CookieJar } from "./cookies.js";
import * as core from "./core.js";
import { fetchFrom, resolveForMsw } from "./fetch.js";
import { routeTo } from "./playwright.js";
import { NetworkError } from "./redirects.js";
import { AfterwireError, file, rethrow, withInputs } from "./runtime.js";

const SESSION_HEADER = "x-afterwire-session";

export async function standIn(sources, { onProgress, onWarning, overrides, ...options } = {}) {
  const required = { capture_paths: [sources].flat().map(file), overrides: JSON.stringify(overrides) };
  const open = (request, inputs) => new core.StandIn(request, inputs, onProgress);
  const engine = await withInputs("stand_in", required, options, open);
  for (const warning of engine.warnings()) onWarning?.(warning);
  return session(new Application(engine), undefined);
}

/** That of a session or of a whole stand-in. No delay outlasts it. */
class Lifetime {
  isOver = false;
  /** A function for each delay that is running, which ends it. */
  delays = new Set();

  end() {
    this.isOver = true;
    for (const endDelay of this.delays) endDelay();
  }
}

/** What the sessions of one stand-in share. */
class Application {
  lifetime = new Lifetime();
  /** A function for each open WebSocket, which is called after each write. */
  writeListeners = new Set();
  #jars = new Map();
  #unnamedCount = 0;

  constructor(engine) {
    this.engine = engine;
    this.origins = engine.origins();
  }

  jar(name) {
    if (!this.#jars.has(name)) this.#jars.set(name, new CookieJar());
    return this.#jars.get(name);
  }

  dropJar(name) {
    this.#jars.get(name)?.clear();
    this.#jars.delete(name);
  }

  newName() {
    return `unnamed session ${++this.#unnamedCount}`;
  }

  close() {
    this.lifetime.end();
    for (const jar of this.#jars.values()) jar.clear();
    this.engine.free();
  }
}

/** The object that a test holds. No function needs a `this`, so each can be passed on alone. */
function session(application, name) {
  const lifetime = new Lifetime();
  const isClosed = () => lifetime.isOver || application.lifetime.isOver;
  const sessionOf = (request) => request.headers[SESSION_HEADER] ?? name;

  async function send(request, signal) {
    if (isClosed()) throw new NetworkError("the stand-in is closed");
    const { method, url, headers, connection = "plain" } = request;
    const head = { method, url: url.href, headers: Object.entries(headers), connection };
    const reply = rethrow(() => application.engine.request(sessionOf(request), head, request.body ?? new Uint8Array()));
    if (reply.has_changed) for (const listener of application.writeListeners) listener();
    if (reply.delay_ms > 0) await wait(reply.delay_ms, [lifetime, application.lifetime], signal);
    signal?.throwIfAborted();
    if (isClosed()) throw new NetworkError("the stand-in is closed");
    if (reply.is_aborted) throw new NetworkError("an override broke the connection");
    return reply;
  }

  /** What comes next on a WebSocket. Once the session is closed, that is its end. */
  function resume(position, received) {
    if (isClosed()) return { messages: [], closes: true };
    return rethrow(() => application.engine.resume(name, position, received)).stream;
  }

  function control(command) {
    if (isClosed()) throw invalidRequest({ message: "the stand-in is closed", hint: "Make a new one." });
    const reply = rethrow(() => application.engine.control(name, command));
    const result = JSON.parse(new TextDecoder().decode(reply.body));
    if (reply.status !== 200) throw invalidRequest(result.error);
    return result;
  }

  function close() {
    if (isClosed()) return;
    if (name === undefined) return application.close();
    control("end_session");
    application.dropJar(name);
    lifetime.end();
  }

  const client = {
    send,
    resume,
    writeListeners: application.writeListeners,
    origin: application.origins[0],
    jarFor: (request) => application.jar(sessionOf(request)),
  };
  const self = {
    origins: [...application.origins],
    fetch: (input, init) => fetchFrom(client, input, init),
    route: (target, { url } = {}) => routeTo(client, target, url).then(() => self),
    handler: (http, path = "*") => http.all(path, ({ request }) => resolveForMsw(client, request)),
    session: (other = application.newName()) => session(application, String(other)),
    reset() {
      control("reset");
      application.dropJar(name);
    },
    state: () => control("export_state"),
    setState: (document) => void control({ load_state: JSON.stringify(document ?? null) }),
    override: (overrides) => control({ add_overrides: JSON.stringify(overrides ?? null) }).overrides,
    overrides: () => control("list_overrides").overrides,
    removeOverrides: (id) => void control({ remove_overrides: id === undefined ? null : String(id) }),
    journal: (filter = "") => control({ journal: filter }),
    report: () => control("report"),
    close,
  };
  return self;
}

/** Ends early with one of `lifetimes`, or when `signal` is aborted. */
function wait(milliseconds, lifetimes, signal) {
  if (signal?.aborted) return Promise.resolve();
  return new Promise((resolve) => {
    const timer = setTimeout(end, milliseconds);
    function end() {
      clearTimeout(timer);
      for (const lifetime of lifetimes) lifetime.delays.delete(end);
      signal?.removeEventListener("abort", end);
      resolve();
    }
    for (const lifetime of lifetimes) lifetime.delays.add(end);
    signal?.addEventListener("abort", end);
  });
}

/** A refusal by the stand-in, in the form of the package's other errors. */
function invalidRequest({ message, hint, member, pointer }) {
  const path = member ?? pointer;
  return new AfterwireError({
    code: "invalid_request",
    category: "invalid_input",
    message,
    retryable: false,
    remediation: { action: hint },
    details: typeof path === "string" ? { issues: [{ path, reason: message }] } : {},
  });
}
