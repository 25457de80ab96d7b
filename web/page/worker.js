// Runs the core away from the page: one open capture, one job, or one stand-in.
//
// The first message is `{ module }`, the compiled core. Each later one is a call, `{ id, method, argument, inputs }`.
// A call gets any number of `{ id, progress }`, and then `{ id, answer }` or `{ id, error }`.
//
// `wasm_bindgen` is the core's generated glue, which pack.mjs puts before this file.

const PARTIAL_CONTENT = 206;

/** Every file that a call has brought, by the path that the core knows it under. */
const files = new Map();
/** The open capture or the stand-in, which answers the queries. */
let opened;

/** Reads the capture that `afterwire ui` serves, by ranges. The core cannot await, but a worker may block. */
function servedFile({ url, size }) {
  const read = (offset, length) => {
    const request = new XMLHttpRequest();
    const isAsync = false;
    request.open("GET", url, isAsync);
    request.responseType = "arraybuffer";
    request.setRequestHeader("Range", `bytes=${offset}-${offset + length - 1}`);
    try {
      request.send();
    } catch {
      throw new Error("`afterwire ui` has ended");
    }
    if (request.status !== PARTIAL_CONTENT) throw new Error(new TextDecoder().decode(request.response));
    return new Uint8Array(request.response);
  };
  return { size, read };
}

/** What the core can read of an input. A list of key logs becomes one. */
function readable(input) {
  if (!Array.isArray(input)) return input instanceof Blob ? input : servedFile(input);
  const whole = (part) => (part instanceof Blob ? part : servedFile(part).read(0, part.size));
  return new Blob(input.flatMap((part) => (part.size > 0 ? [whole(part), "\n"] : [])));
}

/** Each takes its argument as JSON text. */
const methods = {
  run(job, onProgress) {
    return wasm_bindgen.run_job(job, files, onProgress);
  },

  open(path, onProgress) {
    // The session keeps its listener, but only the first pass over the file belongs to this call.
    let isOpening = true;
    opened = new wasm_bindgen.Session(path, files, (share) => {
      if (isOpening) onProgress(share);
    });
    isOpening = false;
    return opened.ask('"contents"');
  },

  learn(application, onProgress) {
    opened = new wasm_bindgen.Trial(application, files, onProgress);
    return { output: new Uint8Array(), warnings: [] };
  },

  ask(query) {
    return opened.ask(query);
  },
};

function answerCall({ id, method, argument, inputs }) {
  try {
    for (const [name, input] of inputs) files.set(name, readable(input));
    const onProgress = (progress) => postMessage({ id, progress });
    const answer = methods[method](argument, onProgress);
    postMessage({ id, answer }, [answer.output.buffer]);
  } catch (thrown) {
    // The core's own errors have a remediation. Anything else is a trap, whose text might quote the capture.
    postMessage({ id, error: thrown?.remediation ? JSON.stringify(thrown) : "" });
  }
}

self.onmessage = ({ data }) => {
  if (data.module) wasm_bindgen.initSync({ module: data.module });
  else answerCall(data);
};
