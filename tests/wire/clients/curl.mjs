// Drives curl. A request is a path followed by curl's options for it.

import fs from "node:fs";
import { run } from "../programs.mjs";
import { BEARER, numberedRows } from "../servers/shop.mjs";

const BOOK = '{"title":"Erewhon","author":"Samuel Butler","price":7}';

/** A few requests, with each credential and a body that is longer than one TLS record. */
export const SHORT_VISIT = [
  ["/api/login", "--json", '{"user":"ada"}'],
  ["/api/me", "--header", `Authorization: ${BEARER}`],
  ["/api/reviews", "--compressed"],
  ["/download?bytes=17000"],
];

/** Each kind of request and response. */
export function longVisit(rig) {
  const upload = rig.path("upload");
  fs.writeFileSync(upload, numberedRows(60_000, 2));
  const sendBytes = ["--data-binary", `@${upload}`, "--header", "Content-Type: application/octet-stream"];
  return [
    ...SHORT_VISIT,
    ["/api/books", "--json", BOOK],
    ["/api/books/3", "--request", "DELETE"],
    ["/api/feed"],
    ["/api/report"],
    ["/download", "--head"],
    ["/api/catalog", "--header", 'If-None-Match: "catalog-1"'],
    ["/api/missing"],
    ["/api/broken"],
    ["/old", "--location"],
    ["/api/hinted"],
    ["/upload", ...sendBytes, "--header", "Expect: 100-continue"],
    ["/upload", ...sendBytes, "--header", "Transfer-Encoding: chunked"],
    ["/download"],
  ];
}

/** Makes the requests in one run of curl, each with `options`. Host names lead to `address`. */
export function curl(rig, origin, requests, { options = [], address = "127.0.0.1", status } = {}) {
  const common = [
    ...["--silent", "--show-error", "--output", rig.path("response")],
    ...["--cacert", rig.certificate.certFile, "--cookie", rig.path("cookies"), "--cookie-jar", rig.path("cookies")],
    ...[80, 443, 3128, 8001, 8002, 8003, 8443].flatMap((port) => ["--resolve", `*:${port}:${address}`]),
    ...options,
  ];
  const groups = requests.flatMap(([path, ...own]) => ["--next", ...common, ...own, origin + path]);
  return run(["curl", ...groups.slice(1)], { env: { SSLKEYLOGFILE: rig.keys }, status });
}
