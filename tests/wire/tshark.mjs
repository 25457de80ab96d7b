// Asks tshark what it reads in a capture.

import { run } from "./programs.mjs";

const FIELDS = [
  ...["http.request.method", "http.request.uri", "http.response.code"],
  ...["http2.headers.method", "http2.headers.path", "http2.headers.status"],
];

/** The requests and the statuses, interim ones too, in the order of their packets. */
export async function readWithTshark(capture, keys) {
  const [version] = (await run(["tshark", "--version"])).match(/\d+\.\d+\.\d+/);
  const command = ["tshark", "-n", "-r", capture, "-o", "tcp.reassemble_out_of_order:TRUE", "-Y", "http or http2"];
  if (keys) command.push("-o", `tls.keylog_file:${keys}`);
  command.push("-T", "json", ...FIELDS.flatMap((field) => ["-e", field]));

  const requests = [];
  const statuses = [];
  for (const packet of JSON.parse(await run(command))) {
    const values = (...fields) => fields.flatMap((field) => packet._source.layers[field] ?? []);
    const methods = values("http.request.method", "http2.headers.method");
    const paths = values("http.request.uri", "http2.headers.path");
    requests.push(...methods.map((method, index) => ({ method, path: paths[index] })));
    statuses.push(...values("http.response.code", "http2.headers.status").map(Number));
  }
  return { version, requests, statuses };
}
