// The page's one script. It unpacks the parts that pack.mjs put into the page, starts the viewer, and gives it
// `afterwire.Engine` and `afterwire.sample`. It fetches nothing.
//
// `wasm_bindgen` is the viewer's generated glue, which pack.mjs puts before this file.

/** How long the start page gets to draw before the core is unpacked, which blocks the page. */
const FIRST_PAINT_MS = 20;

/** The bytes of a part, which the element with this id holds in base64. */
function readPart(id) {
  const binary = atob(document.getElementById(id).textContent);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < binary.length; index++) bytes[index] = binary.charCodeAt(index);
  return bytes;
}

function gunzipPart(id) {
  const compressed = new Blob([readPart(id)]).stream();
  return new Response(compressed.pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
}

/** The viewer comes first, since it has the Brotli decoder that the core needs. */
async function startViewerAndCompileCore() {
  await wasm_bindgen({ module_or_path: await gunzipPart("viewer") });
  await new Promise((resolve) => setTimeout(resolve, FIRST_PAINT_MS));
  return WebAssembly.compile(wasm_bindgen.unpack_brotli(readPart("engine")));
}

/** A page from file:// may start only a classic worker, and only from a blob. */
async function makeWorkerUrl() {
  const script = await gunzipPart("worker");
  return URL.createObjectURL(new Blob([script], { type: "text/javascript" }));
}

const coreModule = startViewerAndCompileCore();
const workerUrl = makeWorkerUrl();

/** One worker that runs the core. worker.js describes the messages. */
class Engine {
  #pendingCalls = new Map();
  #nextId = 0;
  #worker = Promise.all([coreModule, workerUrl]).then(([module, url]) => {
    const worker = new Worker(url);
    worker.onmessage = ({ data }) => this.#receive(data);
    worker.onerror = () => this.#rejectAll();
    worker.postMessage({ module });
    return worker;
  });

  /** Resolves to the core's answer. Rejects with its error as JSON, or with "" if the worker crashed. */
  call(method, argument, inputs, onProgress) {
    const id = this.#nextId++;
    this.#worker.then((worker) => worker.postMessage({ id, method, argument, inputs })).catch(() => this.#rejectAll());
    return new Promise((resolve, reject) => this.#pendingCalls.set(id, { resolve, reject, onProgress }));
  }

  /** Without shared memory, this is the only way to interrupt a worker. Its pending calls never settle. */
  terminate() {
    this.#pendingCalls.clear();
    this.#worker.then((worker) => worker.terminate());
  }

  #rejectAll() {
    for (const call of this.#pendingCalls.values()) call.reject("");
    this.#pendingCalls.clear();
  }

  #receive({ id, progress, answer, error }) {
    const call = this.#pendingCalls.get(id);
    if (!call) return;
    if (progress !== undefined) {
      call.onProgress?.(progress);
      return;
    }
    this.#pendingCalls.delete(id);
    if (answer) call.resolve(answer);
    else call.reject(error);
  }
}

async function sample() {
  return new File([await gunzipPart("sample")], "bookshop.har");
}

globalThis.afterwire = { Engine, sample };
