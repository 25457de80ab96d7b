// The types that programs know by name. They stay as they were released, while the full types of
// every function's options and results, in `Arguments` and `Results`, follow the core.

/** A capture or an Evidence file. Only Node reads a path, and only a worker reads a Blob by slices. */
export type Source = string | Uint8Array | ArrayBuffer | Blob | Ranges;

/** Anything that can be read by ranges. */
export interface Ranges {
  name?: string;
  size: number;
  read(offset: number, length: number): Uint8Array;
}

export interface Listeners {
  /** Gets the share that is done of each pass over the input. */
  onProgress?(share: number): void;
  /** Gets what could not be read. */
  onWarning?(warning: string): void;
  /** The TLS secrets that decrypt a pcap, as written to `SSLKEYLOGFILE`. */
  keylog?: Source;
}

export interface Filtered extends Listeners {
  /** As in `status:>=400 -mime:image`. */
  filter?: string;
}

export interface Revealing extends Listeners {
  /** Include credentials. This needs the capture itself. */
  reveal?: boolean;
}

/** A protobuf schema. */
export interface SchemaFiles {
  /** By the paths that imports use. The first file is the schema: a `.proto` file or a descriptor set. */
  files: Record<string, Source>;
  message_type?: string;
}

export interface Protobuf {
  schema?: SchemaFiles;
  framing?: "raw" | "grpc" | "grpc-web" | "grpc-web-text";
  body_pointers?: string[];
}

export interface InspectOptions extends Listeners {
  format?: Format;
  detail?: "complete" | "summary";
  record_ordinals?: number[];
  sensitive_values?: string[];
  validation?: "strict" | "lenient";
  decompress?: boolean;
  protobuf?: Protobuf;
}

export interface ListOptions extends Filtered {
  sort?: "time" | "size" | "started" | "status" | "method" | "url" | "type";
  reverse?: boolean;
  limit?: number;
}

/** What counts as a secret. */
export interface Rules {
  personal?: boolean;
  secret_names?: string[];
  keep_names?: string[];
}

export interface SanitizeOptions extends Filtered {
  options?: Rules;
  sensitive_values?: string[];
  drop_bodies?: string[];
}

export type Format = "har" | "saz" | "mitmproxy" | "qlog";
export type Side = "request" | "response";
export type Members = Record<string, unknown>;

export interface Evidence<Result = Members> extends Members {
  evidence_id: string;
  normalized_result: Result;
  limitations: string[];
}

export interface Inspection extends Members {
  format: Format;
  total_records: number;
  deviations: { rule: string; count: number; pointers: string[] }[];
  /** A summary has none. */
  records?: ({ ordinal: number; reported: unknown } & Members)[];
}

export interface View extends Members {
  kind: string;
  /** The second capture of a `diff`. */
  other?: Source | Evidence;
}

export interface Call {
  ordinal: number;
  method: string | null;
  url: string | null;
  status: number | null;
  mime_type: string | null;
  bytes: number | null;
  started: string | null;
  time_ms: number | null;
  /** Where the path does not name it, as in GraphQL and JSON-RPC. Those of a batch are joined by `+`. */
  operation?: string;
}

export interface QlogEvent {
  ordinal: number;
  name: string | null;
  time: number | null;
}

export type Row = Call | QlogEvent;

export interface Field {
  name: string | null;
  value: string | null;
  redacted?: true;
}

export interface Body extends Members {
  /** How much of it the capture has. */
  account?: "whole" | "cut" | "unknown" | "absent";
  /** What is missing and why, if it is cut or unknown. */
  missing?: string;
  state: "unknown" | "excluded" | "stored" | "decoded";
  mime_type: string | null;
  text: string | null;
  base64: string | null;
}

export interface Message extends Members {
  headers: Field[];
  cookies: Field[];
  trailers: Field[];
  body: Body;
  /** The protobuf, gRPC or Connect messages in the body. */
  messages?: unknown[];
}

export type Shown = Row & {
  request: Message | null;
  response: Message | null;
  phases: [name: string, milliseconds: number][];
  messages: {
    direction: "sent" | "received";
    time: string | null;
    kind: string;
    /** The type of a server-sent event. */
    event?: string;
    event_id?: string;
    /** Whether a proxy kept it from the other side. */
    dropped?: boolean;
    /** Whether a proxy made it up. */
    injected?: boolean;
    payload: Body;
  }[];
};

export interface Group {
  name?: string;
  calls: number;
  failed: number;
  bytes: number;
  total_ms: number;
  time_ms: Record<"min" | "p50" | "p90" | "p95" | "p99" | "max", number> | null;
}

export interface HttpStats extends Group, Members {
  statuses: Record<string, number>;
  failures: { endpoint: string; cause: string; count: number; record_ordinals: number[] }[];
  slowest: (Call & { phase: string | null; phase_ms: number | null })[];
  largest: Call[];
  endpoints: Group[];
  hosts: Group[];
}

export interface Place {
  side: Side | null;
  place: "url" | "header" | "cookie" | "body" | "message" | "other";
  encodings: ("url" | "json" | "html" | "base64")[];
  pointer: string;
}

/** Calls with a body or a message that is cut, unknown or unreadable. */
export interface IncompleteCalls {
  count: number;
  record_ordinals: number[];
}

export interface Trail {
  items: (Row & Place & { role: "issued" | "used" | "repeated" | "noted"; key: string | null })[];
  credentials_searched: boolean;
  unsearched?: IncompleteCalls;
}

export interface Change {
  part: string;
  at: string;
  a: string | null;
  b: string | null;
}

export interface Diff extends Record<"same" | "changed" | "missing" | "new", number> {
  common: (Change & { count: number })[];
  uncompared?: IncompleteCalls;
  items: { outcome: "missing" | "new" | "changed"; a: Call | null; b: Call | null; changes: Change[] }[];
}

export interface Findings {
  values: number;
  items: (Place & { kind: string; name: string | null; values: number; record_ordinals: number[] })[];
}

export interface Copy {
  har: Blob;
  report: {
    entries: number;
    other_records: number;
    dropped_bodies: { reason: string; count: number; record_ordinals: number[] }[];
    incomplete_bodies?: { reason: string; count: number; record_ordinals: number[] }[];
    secrets?: Findings;
  };
}

export interface Manifest extends Members {
  origin: string | null;
  tools: ({ name: string; method: string; path_template: string; record_ordinals: number[] } & Members)[];
}

interface ReleasedResults {
  inspect: Evidence<Inspection>;
  list: Row[];
  show: Shown;
  stats: HttpStats | { connections: Members[] };
  trace: Trail;
  diff: Diff;
  secrets: Findings;
  sanitize: Copy;
  exportHar: Copy;
  api: Manifest;
}

/** The named type that a function's result has beside its full one, if there is such a type. */
export type Released<Name> = Name extends keyof ReleasedResults ? ReleasedResults[Name] : unknown;
