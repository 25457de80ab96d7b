// Unpacks the page's parts, and gives the viewer its workers.

function packed(id) {
  const text = atob(document.getElementById(id).textContent);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes;
}

const unpack = (id) => new Response(new Blob([packed(id)]).stream().pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();

const engine = unpack("viewer").then(async (bytes) => {
  await wasm_bindgen({ module_or_path: bytes });
  // The start page is drawn first.
  await new Promise((resolve) => setTimeout(resolve, 20));
  return WebAssembly.compile(wasm_bindgen.unpack_brotli(packed("engine")));
});
// A page from file:// may start only a classic worker, and only from a blob.
const script = unpack("worker").then((bytes) => URL.createObjectURL(new Blob([bytes], { type: "text/javascript" })));

class Engine {
  #calls = new Map();
  #count = 0;
  #worker = Promise.all([engine, script]).then(([module, url]) => {
    const worker = new Worker(url);
    worker.onmessage = ({ data }) => this.#hear(data);
    worker.onerror = () => this.#fail();
    worker.postMessage({ module });
    return worker;
  });

  call(method, argument, inputs, onProgress) {
    const id = this.#count++;
    this.#worker.then((worker) => worker.postMessage({ id, method, argument, inputs })).catch(() => this.#fail());
    return new Promise((resolve, reject) => this.#calls.set(id, { resolve, reject, onProgress }));
  }

  // Without shared memory, this is the only way to interrupt a worker.
  end() {
    this.#calls.clear();
    this.#worker.then((worker) => worker.terminate());
  }

  #fail() {
    for (const id of [...this.#calls.keys()]) this.#hear({ id, error: "" });
  }

  #hear({ id, progress, answer, error }) {
    const call = this.#calls.get(id);
    if (progress !== undefined) return call?.onProgress?.(progress);
    this.#calls.delete(id);
    return answer ? call?.resolve(answer) : call?.reject(error);
  }
}

globalThis.afterwire = { Engine, sample: async () => new File([await unpack("sample")], "bookshop.har") };
