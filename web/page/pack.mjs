// Trunk's last step: puts all that it built into one file, under a policy that forbids the network.
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { brotliCompressSync, gzipSync } from "node:zlib";

const readBuilt = (name) => readFileSync(join(process.env.TRUNK_STAGING_DIR, name));
const readSource = (path) => readFileSync(new URL(path, import.meta.url));
// `./x` builds the core for the worker before it runs Trunk.
const readWorker = (name) => readSource(`../../dist/worker/${name}`);
const gzip = (bytes) => gzipSync(bytes, { level: 9 });

// boot.js finds each part by its id. They are compressed before base64, which would compress a third worse.
const parts = {
  viewer: gzip(readBuilt("afterwire-viewer_bg.wasm")),
  engine: brotliCompressSync(readWorker("afterwire_browser_bg.wasm")),
  worker: gzip(`${readWorker("afterwire_browser.js")}\n${readSource("worker.js")}`),
  sample: gzip(readSource("../../fixtures/bookshop.har")),
};
const toElement = ([id, bytes]) => `<script type="text/plain" id="${id}">${bytes.toString("base64")}</script>`;
const partElements = Object.entries(parts).map(toElement);

// The policy lets only this script run, by its hash.
const script = `${readBuilt("afterwire-viewer.js")}\n${readSource("boot.js")}`;
const scriptHash = createHash("sha256").update(script).digest("base64");

// `afterwire ui` changes connect-src to 'self'.
const policy = [
  "default-src 'none'",
  "connect-src 'none'",
  `script-src 'sha256-${scriptHash}' 'wasm-unsafe-eval'`,
  "worker-src blob:",
  "style-src 'unsafe-inline'",
  "img-src data:",
  "base-uri 'none'",
  "form-action 'none'",
];

// The script is given by a function, since `replace` would read a `$&` in a string as a pattern.
const page = String(readBuilt("index.html"))
  .replace("%POLICY%", policy.join("; "))
  .replace('<meta name="%PARTS%">', partElements.join("\n"))
  .replace("%SCRIPT%", () => script);
mkdirSync(new URL("../../dist", import.meta.url), { recursive: true });
writeFileSync(new URL("../../dist/afterwire.html", import.meta.url), page);
