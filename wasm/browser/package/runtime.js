// Carries out one operation: gives the core a request and its files, and reads the answer.
// Each function of the package is a call of `call`.
import * as core from "./core.js";

export class AfterwireError extends Error {
  name = "AfterwireError";

  constructor({ message, ...report }) {
    super(message);
    Object.assign(this, report);
  }
}

/** The name under which the core looks for the secrets of TLS. */
const KEY_LOG = "(key log)";

let platform;

/** `load` loads the wasm module. `open` turns a path into `{size, read, close}`. */
export function usePlatform({ load, open }) {
  let loading;
  platform = { open, ready: () => (loading ??= load()) };
}

/** Stands for a source where a request has a path. */
class FileArgument {
  constructor(source) {
    this.source = source;
  }
}

export const file = (source) => new FileArgument(source);

/** The files of one call, by the paths that its request gives them. */
class Inputs {
  byPath = new Map();
  #opened = [];

  /** Gives the source's path: its own name if it has one, and one that no other input has. */
  add(source, fallbackName) {
    const name = typeof source === "string" ? source : (source?.name ?? fallbackName);
    const path = this.byPath.has(name) ? `${this.byPath.size}/${name}` : name;
    this.byPath.set(path, this.open(source));
    return path;
  }

  /** Opens a source that is a path, until `close`. Any other is given back. */
  open(source) {
    if (typeof source !== "string") return source;
    const input = platform.open(source);
    this.#opened.push(input);
    return input;
  }

  /** Turns `{files}` into the path of the first file. The others lie beside it, for its imports. */
  addSchema({ files = {}, ...schema }) {
    const paths = [];
    for (const [name, source] of Object.entries(files)) {
      const input = this.byPath.get(this.add(source, name));
      this.byPath.set(`schema/${name}`, input);
      paths.push(`schema/${name}`);
    }
    return { ...schema, descriptor_set_path: paths[0] };
  }

  /** The core cannot wait, and only a worker reads a blob without waiting. Elsewhere it is read whole now. */
  async load() {
    for (const [path, input] of this.byPath) {
      if (input instanceof ArrayBuffer) {
        this.byPath.set(path, new Uint8Array(input));
      } else if (input instanceof Blob && !globalThis.FileReaderSync) {
        this.byPath.set(path, new Uint8Array(await input.arrayBuffer()));
      }
    }
  }

  close() {
    for (const input of this.#opened) input.close();
  }
}

/** Gives what `action` does. If the core throws, that becomes an `AfterwireError`. */
export function rethrow(action) {
  try {
    return action();
  } catch (thrown) {
    const isFromTheCore = thrown?.remediation;
    throw isFromTheCore ? new AfterwireError(thrown) : thrown;
  }
}

/** Opens the files in an operation's arguments, and gives what `action(request, inputs)` makes of them. */
export async function withInputs(operation, required, { keylog, ...options }, action) {
  await platform.ready();
  const inputs = new Inputs();
  try {
    if (keylog) inputs.byPath.set(KEY_LOG, inputs.open(keylog));
    if (options.protobuf?.schema) {
      options.protobuf = { ...options.protobuf, schema: inputs.addSchema(options.protobuf.schema) };
    }
    const nameFiles = (_, value) => (value instanceof FileArgument ? inputs.add(value.source, "capture") : value);
    const request = JSON.parse(JSON.stringify({ [operation]: { ...options, ...required } }, nameFiles));
    await inputs.load();
    return rethrow(() => action(request, inputs.byPath));
  } finally {
    inputs.close();
  }
}

/** Runs an operation whose arguments are `options` and `required`. Gives `{output, file, warnings}`. */
export async function call(operation, required, { onProgress, onWarning, ...options } = {}) {
  const answer = await withInputs(operation, required, options, (request, inputs) => core.run(request, inputs, onProgress));
  for (const warning of answer.warnings) onWarning?.(warning);
  return answer;
}

// The ways to read an answer.
export const text = (answer) => new TextDecoder().decode(answer.output);
export const json = (answer) => JSON.parse(text(answer));
export const harAndReport = (answer) => ({ har: answer.file, report: json(answer) });

export function lines(answer) {
  const filled = text(answer).split("\n").filter(Boolean);
  return filled.map((line) => JSON.parse(line));
}
