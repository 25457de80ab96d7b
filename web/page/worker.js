// Runs the core away from the page: one open capture, or one operation.

const inputs = new Map();
let session;

/** The capture that `afterwire ui` serves. A worker may wait for its answers. */
function served({ url, size }) {
  const read = (offset, length) => {
    const request = new XMLHttpRequest();
    request.open("GET", url, false);
    request.responseType = "arraybuffer";
    request.setRequestHeader("Range", `bytes=${offset}-${offset + length - 1}`);
    try {
      request.send();
    } catch {
      throw new Error("`afterwire ui` has ended");
    }
    if (request.status !== 206) throw new Error(new TextDecoder().decode(request.response));
    return new Uint8Array(request.response);
  };
  return { size, read };
}

const methods = {
  run: (request, progress) => wasm_bindgen.run(request, inputs, progress),
  open: (path, progress) => {
    let listener = progress;
    session = new wasm_bindgen.Session(path, inputs, (share) => listener?.(share));
    listener = undefined;
    return session.ask("contents");
  },
  ask: (query) => session.ask(query),
};

self.onmessage = ({ data: { module, id, method, argument, inputs: given } }) => {
  if (module) return wasm_bindgen.initSync({ module });
  for (const [name, input] of given) inputs.set(name, input instanceof Blob ? input : served(input));
  try {
    const answer = methods[method](JSON.parse(argument), (progress) => postMessage({ id, progress }));
    postMessage({ id, answer }, [answer.output.buffer]);
  } catch (thrown) {
    // Anything else is a trap, whose text might quote the capture.
    postMessage({ id, error: thrown?.remediation ? JSON.stringify(thrown) : "" });
  }
};
