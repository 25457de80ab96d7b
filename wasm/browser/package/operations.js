// Each operation of the core as a function. They differ only in how they name their files and read their output.
import * as core from "./core.js";

export class AfterwireError extends Error {
  name = "AfterwireError";

  constructor({ message, ...report }) {
    super(message);
    Object.assign(this, report);
  }
}

const text = ({ output }) => new TextDecoder().decode(output);
const json = (answer) => JSON.parse(text(answer));
const lines = (answer) => text(answer).split("\n").filter(Boolean).map((line) => JSON.parse(line));
const copy = (answer) => ({ har: answer.file, report: json(answer) });

/** `open` turns a path into `{size, read, close}`. `ready` resolves once the module is loaded. */
export function operations({ open, ready }) {
  /** `describe` makes the request, and calls its argument for the name of each file in it. */
  async function run(operation, { onProgress, onWarning, ...options } = {}, describe) {
    await ready();
    const [inputs, opened] = [new Map(), []];
    const name = (source, fallback) => {
      if (typeof source === "string") opened.push(open(source));
      const wanted = typeof source === "string" ? source : (source?.name ?? fallback);
      const own = inputs.has(wanted) ? `${inputs.size}/${wanted}` : wanted;
      inputs.set(own, typeof source === "string" ? opened.at(-1) : source);
      return own;
    };
    try {
      const request = JSON.parse(JSON.stringify({ [operation]: describe(name, withSchema(options, name, inputs)) }));
      for (const [path, input] of inputs) inputs.set(path, await readable(input));
      const answer = core.run(request, inputs, onProgress);
      for (const warning of answer.warnings) onWarning?.(warning);
      return answer;
    } catch (thrown) {
      throw thrown?.remediation ? new AfterwireError(thrown) : thrown;
    } finally {
      for (const file of opened) file.close();
    }
  }
  const on = (operation, source, options, more) =>
    run(operation, options, (name, rest) => ({ ...rest, ...more, capture_path: name(source, "capture") }));
  const onMany = (operation, sources, options, more) =>
    run(operation, options, (name, rest) => ({ ...rest, ...more, capture_paths: sources.map((own) => name(own, "capture")) }));
  const viewOf = (source, { other, ...view }, options) =>
    run("view", options, (name, rest) => {
      const file = (own) => ({ kind: "evidence-file", path: name(own?.evidence_id ? encode(own) : own, "capture") });
      return { ...rest, source: file(source), view: { ...view, other: other && file(other) } };
    });

  return {
    inspect: (source, options) => on("inspect", source, options).then(json),
    view: (source, view, options) => viewOf(source, view, options).then(json),
    list: (source, options) => on("list", source, options).then(lines),
    show: (source, ordinal, options) => on("show", source, options, { ordinal }).then(json),
    body: (source, ordinal, body, options) => on("show", source, options, { ordinal, body }).then(({ output }) => output),
    curl: (source, ordinal, options) => on("show", source, options, { ordinal, curl: true }).then(text),
    stats: (source, options) => on("stats", source, options).then(json),
    trace: (source, value, options) => on("trace", source, options, { value }).then(json),
    diff: (a, b, options) => onMany("diff", [a, b], options).then(json),
    secrets: (source, options) => on("secrets", source, options).then(json),
    sanitize: (source, options) => on("sanitize", source, options).then(copy),
    exportHar: (source, options) => on("export", source, options).then(copy),
    api: (sources, options) => onMany("api", [sources].flat(), options).then(json),
    openapi: (sources, options) => onMany("api", [sources].flat(), options, { openapi: true }).then(json),
  };
}

const encode = (evidence) => new TextEncoder().encode(JSON.stringify(evidence));

/** Only a worker can read a blob by slices without waiting. Elsewhere it is read whole. */
async function readable(input) {
  const isWhole = input instanceof ArrayBuffer || (input instanceof Blob && !globalThis.FileReaderSync);
  return isWhole ? new Uint8Array(input instanceof Blob ? await input.arrayBuffer() : input) : input;
}

/** Names the files of a protobuf schema. The first is the schema, and the others are its imports. */
function withSchema(options, name, inputs) {
  if (!options.protobuf?.schema) return options;
  const { files = {}, ...schema } = options.protobuf.schema;
  const paths = Object.entries(files).map(([path, source]) => {
    inputs.set(`schema/${path}`, inputs.get(name(source, path)));
    return `schema/${path}`;
  });
  return { ...options, protobuf: { ...options.protobuf, schema: { ...schema, descriptor_set_path: paths[0] } } };
}
