// The functions that cannot be generated: `view`, whose sources may be Evidence objects, and those
// forms of an operation that have a result of another type.
import { call, file, json, text } from "./runtime.js";

export async function view(source, { other, ...members }, options) {
  const required = { source: viewSource(source), view: { ...members, other: other && viewSource(other) } };
  return json(await call("view", required, options));
}

function viewSource(source) {
  const isEvidence = source?.evidence_id;
  const bytes = isEvidence ? new TextEncoder().encode(JSON.stringify(source)) : source;
  return { kind: "evidence-file", path: file(bytes) };
}

export async function body(source, ordinal, side, options) {
  const answer = await call("show", { capture_path: file(source), ordinal, body: side }, options);
  return answer.output;
}

export async function curl(source, ordinal, options) {
  return text(await call("show", { capture_path: file(source), ordinal, curl: true }, options));
}

export async function openapi(sources, options) {
  return json(await call("api", { capture_paths: [sources].flat().map(file), openapi: true }, options));
}

export async function graphql(sources, options) {
  return text(await call("api", { capture_paths: [sources].flat().map(file), graphql: true }, options));
}
