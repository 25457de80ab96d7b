// The page's one script. It unpacks the parts that pack.mjs put into the page, starts the viewer, and gives it
// `afterwire.Engine` and `afterwire.sample`. It fetches nothing.
//
// pack.mjs puts the generated glue before this file: `wasm_bindgen` is the viewer's, and `unpackerGlue()` gives the
// unpacker's.

/** The bytes that an element holds in base64. */
function readBase64(element) {
  const binary = atob(element.textContent);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < binary.length; index++) bytes[index] = binary.charCodeAt(index);
  return bytes;
}

function gunzip(bytes) {
  const compressed = new Blob([bytes]).stream();
  return new Response(compressed.pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
}

/** The bytes of each part, by its name. They are one stream of LZMA, which no browser undoes by itself. */
async function unpackParts() {
  const unpacker = unpackerGlue();
  await unpacker({ module_or_path: await gunzip(readBase64(document.getElementById("unpacker"))) });

  const packed = document.getElementById("parts");
  const bytes = unpacker.unpack(readBase64(packed));
  const parts = {};
  let start = 0;
  for (const [name, length] of Object.entries(JSON.parse(packed.dataset.lengths))) {
    parts[name] = bytes.subarray(start, start + length);
    start += length;
  }
  return parts;
}

const unpacking = unpackParts();
const coreModule = unpacking.then(({ engine }) => WebAssembly.compile(engine));
// A page from file:// may start only a classic worker, and only from a blob.
const workerUrl = unpacking.then(({ worker }) => URL.createObjectURL(new Blob([worker], { type: "text/javascript" })));
unpacking.then(({ viewer }) => wasm_bindgen({ module_or_path: viewer }));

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
  return new File([(await unpacking).sample], "bookshop.har");
}

globalThis.afterwire = { Engine, sample };
