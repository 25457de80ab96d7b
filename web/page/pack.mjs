// Trunk's last step: puts all that it built into one file, under a policy that forbids the network.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";

const readBuilt = (name) => readFileSync(join(process.env.TRUNK_STAGING_DIR, name));
const readSource = (path) => readFileSync(new URL(path, import.meta.url));
// `./x` builds the core and the unpacker before it runs Trunk.
const readModule = (name) => readSource(`../../dist/modules/${name}`);

/** LZMA packs WebAssembly a quarter smaller than gzip. Its instructions have no alignment, hence `pb=0`. */
function lzma(bytes) {
  const options = ["--format=lzma", "--lzma1=preset=9e,dict=16MiB,lc=4,pb=0", "--stdout"];
  return execFileSync("xz", options, { input: bytes, maxBuffer: bytes.length });
}

// In one stream, since the two modules have much of their code in common.
const parts = {
  viewer: readBuilt("afterwire-viewer_bg.wasm"),
  engine: readModule("afterwire_browser_bg.wasm"),
  worker: Buffer.from(`${readModule("afterwire_browser.js")}\n${readSource("worker.js")}`),
  sample: readSource("../../fixtures/bookshop.har"),
};
const lengths = Object.fromEntries(Object.entries(parts).map(([name, bytes]) => [name, bytes.length]));
const packedParts = lzma(Buffer.concat(Object.values(parts)));
const packedUnpacker = gzipSync(readModule("afterwire_unpack_bg.wasm"), { level: 9 });

// Bytes are compressed before base64, which would compress a third worse.
const toElement = (attributes, bytes) => `<script type="text/plain" ${attributes}>${bytes.toString("base64")}</script>`;
const partElements = [
  toElement('id="unpacker"', packedUnpacker),
  toElement(`id="parts" data-lengths='${JSON.stringify(lengths)}'`, packedParts),
];

// The glue of each module declares `wasm_bindgen`, so the unpacker's goes into a function.
const unpackerGlue = `function unpackerGlue() {\n${readModule("afterwire_unpack.js")}\nreturn wasm_bindgen;\n}`;
const script = [readBuilt("afterwire-viewer.js"), unpackerGlue, readSource("focus.js"), readSource("boot.js")].join("\n");
// The policy lets only this script run, by its hash.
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
