// Trunk's last step: puts all that it built into one file, under a policy that forbids the network.
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { brotliCompressSync, gzipSync } from "node:zlib";

const built = (name) => readFileSync(join(process.env.TRUNK_STAGING_DIR, name));
const own = (path) => readFileSync(new URL(path, import.meta.url));

const gzip = (bytes) => gzipSync(bytes, { level: 9 });

// Compressed first: base64 of plain wasm would compress a third worse.
const parts = {
  viewer: gzip(built("afterwire-viewer_bg.wasm")),
  engine: brotliCompressSync(built("afterwire-browser_bg.wasm")),
  worker: gzip(`${built("afterwire-browser.js")}\n${own("worker.js")}`),
  sample: gzip(own("../../fixtures/bookshop.har")),
};
const data = Object.entries(parts).map(([id, bytes]) => `<script type="text/plain" id="${id}">${bytes.toString("base64")}</script>`);
const script = `${built("afterwire-viewer.js")}\n${own("boot.js")}`;

// `afterwire ui` changes connect-src to 'self'.
const policy = [
  "default-src 'none'",
  "connect-src 'none'",
  `script-src 'sha256-${createHash("sha256").update(script).digest("base64")}' 'wasm-unsafe-eval'`,
  "worker-src blob:",
  "style-src 'unsafe-inline'",
  "img-src data:",
  "base-uri 'none'",
  "form-action 'none'",
];
const page = String(built("index.html"))
  .replace("%POLICY%", policy.join("; "))
  .replace('<meta name="%PARTS%">', data.join("\n"))
  .replace("%SCRIPT%", () => script);
mkdirSync(new URL("../../dist", import.meta.url), { recursive: true });
writeFileSync(new URL("../../dist/afterwire.html", import.meta.url), page);
