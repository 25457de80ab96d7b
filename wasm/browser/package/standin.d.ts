import type { Listeners, Source } from "./types.js";

/** Learns an application from a capture, or from several visits in their order. Nothing is ever forwarded. */
export function standIn(sources: Source | Source[], options?: StandInOptions): Promise<StandIn>;

export interface StandInOptions extends Listeners {
  /** The origin or host of the API, if not the one with the most JSON answers. */
  origin?: string;
  /** Give only recordings, and nothing from the state. */
  replay_only?: boolean;
  /** Refuse an answer that is not sure, rather than give an estimate. */
  no_estimates?: boolean;
  /** Those that every session begins with, and goes back to at a reset. */
  overrides?: Override[];
}

/** One session of a stand-in. Each function can be passed on alone. A bad argument throws an `AfterwireError`. */
export interface StandIn {
  /** The recorded origins, with that of the API first. */
  readonly origins: string[];
  /** Takes the place of `fetch`. It keeps cookies and follows redirects. A relative URL is one of the API. */
  fetch: (input: string | URL | Request, init?: RequestInit) => Promise<Response>;
  /** Answers the requests of a Playwright page or context: all of them, or those that `url` matches. */
  route: (target: Routable, options?: { url?: string | RegExp | ((url: URL) => boolean) }) => Promise<StandIn>;
  /** Makes a handler with MSW's `http`, for all requests or for those that `path` matches. */
  handler: <Handler>(http: MswHttp<Handler>, path?: string | RegExp) => Handler;
  /** A session with a state, cookies, a journal and overrides of its own. Without a name, it is a new one. */
  session: (name?: string) => StandIn;
  /** Goes back to the initial state and overrides, with an empty journal. `fetch` and `handler` lose their cookies. */
  reset: () => void;
  state: () => StateDocument;
  /** Replaces the whole state. */
  setState: (document: StateDocument) => void;
  /** Adds overrides, which are tried before all earlier ones, and gives them with their ids. */
  override: (overrides: Override | Override[]) => ActiveOverride[];
  /** In the order in which they are tried. */
  overrides: () => ActiveOverride[];
  /** Removes the one with that id, or else all. */
  removeOverrides: (id?: number) => void;
  /** The requests that a filter such as `method:POST body:Ada` matches, or else all. */
  journal: (filter?: string) => Journal;
  /** Each refused and estimated operation once, over all sessions. */
  report: () => MissingReport;
  /** Frees this session. On the object that `standIn` gave, it frees the whole stand-in. */
  close: () => void;
}

/** A `Page` or a `BrowserContext` of Playwright. */
export interface Routable {
  route(url: RegExp, handler: () => unknown): Promise<unknown>;
}

/** The `http` that MSW exports. */
export interface MswHttp<Handler> {
  all(path: string | RegExp, resolver: (info: { request: Request }) => Promise<Response>): Handler;
}

export interface Override {
  /** A filter for the request, such as `method:POST route:/books`. */
  match: string;
  /** With this or a `body`, the application is not asked, so a write does not take effect. */
  status?: number;
  /** Without a `status` or a `body`, they are set on the real answer. */
  headers?: Record<string, string | number | (string | number)[]>;
  /** A string is sent as it is, and any other value as JSON. */
  body?: unknown;
  /** How long the answer is held back. */
  delay_ms?: number;
  /** Break the connection. A write does not take effect. */
  abort?: boolean;
  /** To how many requests it applies. By default, to all. */
  times?: number;
}

export interface ActiveOverride extends Override {
  id: number;
  /** To how many requests it has applied. */
  used: number;
}

export interface StateDocument {
  rea_state: {
    version: 1;
    entities: { type: string; collection: string; id: string; fields: Record<string, unknown> }[];
    documents?: { path: string; value: unknown }[];
  };
}

export interface Journal {
  /** The oldest is first. */
  requests: JournalEntry[];
  /** How many older ones are no longer kept. */
  dropped: number;
  warnings?: string[];
}

export interface JournalEntry {
  method: string;
  /** Absent for an origin on loopback that was not recorded. */
  origin?: string;
  /** The path and the query. */
  target: string;
  body: string | null;
  /** Whether only the start of the body was kept. */
  is_cut?: boolean;
  /** 0 if the connection was broken. */
  status: number;
  source: "state" | "replay" | "estimate" | "override" | "refused";
  /** Of an estimate: the JSON pointers to its guesses. */
  estimated?: string[];
}

export interface MissingReport {
  /** Those with refusals are first. */
  operations: MissingOperation[];
  /** How many calls were of operations past the first 1,000. */
  dropped: number;
}

export interface MissingOperation {
  /** Such as `GET /books/{book_id}`. */
  operation: string;
  /** How many of its calls were refused. */
  refused: number;
  /** How many got an estimate. */
  estimated: number;
  to_record: string;
  causes: { reason: string; message: string; example: string }[];
  /** The first named sessions that it happened in. */
  sessions: string[];
}
