// For Node, where a path is read by slices.
import { closeSync, fstatSync, openSync, readFileSync, readSync } from "node:fs";
import load from "./core.js";
import { usePlatform } from "./runtime.js";

export * from "./functions.js";
export { AfterwireError } from "./runtime.js";
export { standIn } from "./standin.js";
export * from "./variants.js";

usePlatform({
  load: () => load({ module_or_path: readFileSync(new URL("core_bg.wasm", import.meta.url)) }),
  open(path) {
    const descriptor = openSync(path, "r");
    const read = (offset, length) => {
      const bytes = new Uint8Array(length);
      const count = readSync(descriptor, bytes, 0, length, offset);
      return bytes.subarray(0, count);
    };
    return { size: fstatSync(descriptor).size, read, close: () => closeSync(descriptor) };
  },
});
