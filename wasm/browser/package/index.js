// For a bundler, which finds the module through the URL in core.js.
import load from "./core.js";
import { operations } from "./operations.js";

export { AfterwireError } from "./operations.js";

let loading;

export const { inspect, view, list, show, body, curl, stats, trace, diff, secrets, sanitize, exportHar, api, openapi } = operations({
  ready: () => (loading ??= load()),
  open() {
    throw new TypeError("Only Node reads paths. Give a File or a Uint8Array.");
  },
});
