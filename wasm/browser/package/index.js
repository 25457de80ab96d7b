// For a bundler, which finds the module through the URL in core.js.
import load from "./core.js";
import { usePlatform } from "./runtime.js";

export * from "./functions.js";
export { AfterwireError } from "./runtime.js";
export { standIn } from "./standin.js";
export * from "./variants.js";

usePlatform({
  load: () => load(),
  open() {
    throw new TypeError("Only Node reads paths. Give a File or a Uint8Array.");
  },
});
