// For Node, where a path is read by slices.
import { closeSync, fstatSync, openSync, readFileSync, readSync } from "node:fs";
import load from "./core.js";
import { operations } from "./operations.js";

export { AfterwireError } from "./operations.js";

let loading;

export const { inspect, view, list, show, body, curl, stats, trace, diff, secrets, sanitize, exportHar, api, openapi } = operations({
  ready: () => (loading ??= load({ module_or_path: readFileSync(new URL("core_bg.wasm", import.meta.url)) })),
  open(path) {
    const file = openSync(path, "r");
    const read = (offset, length) => {
      const bytes = new Uint8Array(length);
      return bytes.subarray(0, readSync(file, bytes, 0, length, offset));
    };
    return { size: fstatSync(file).size, read, close: () => closeSync(file) };
  },
});
