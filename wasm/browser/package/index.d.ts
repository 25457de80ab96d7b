import type { Evidence, Listeners, Members, Revealing, Side, Source, View } from "./types.js";

export * from "./functions.js";
export * from "./standin.js";
export type * from "./types.js";

/** What every function rejects with when the input or an argument is at fault. */
export class AfterwireError extends Error {
  code: string;
  category: string;
  retryable: boolean;
  remediation: { action: string };
  details: { issues?: { path: string; reason: string }[] } & Members;
}

/** A view of a capture or of its Evidence. */
export function view(source: Source | Evidence, view: View, options?: Listeners): Promise<Evidence>;
/** One body, without its codings. */
export function body(source: Source, ordinal: number, side: Side, options?: Revealing): Promise<Uint8Array>;
/** One request as a command for a POSIX shell. */
export function curl(source: Source, ordinal: number, options?: Revealing): Promise<string>;
/** What `api` finds, as an OpenAPI document. */
export function openapi(sources: Source | Source[], options?: Listeners & { origin?: string; examples?: boolean; title?: string }): Promise<Members>;
/** A GraphQL schema, in SDL, that the recorded operations validate against. */
export function graphql(sources: Source | Source[], options?: Listeners & { origin?: string }): Promise<string>;
