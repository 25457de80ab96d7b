// Calls each method of books.proto, and twice in a way that fails. Its argument is the server's certificate.

import { once } from "node:events";
import fs from "node:fs";
import { Books, grpc } from "../books-service.mjs";
import { BEARER } from "../servers/shop.mjs";

const credentials = grpc.credentials.createSsl(fs.readFileSync(process.argv[2]));
const names = { "grpc.ssl_target_name_override": "shop.test", "grpc.default_authority": "shop.test" };
const books = new Books("ipv4:127.0.0.1:443", credentials, names);
const metadata = new grpc.Metadata();
metadata.set("authorization", BEARER);

/** Reads a stream until its status comes, whichever that is. */
function drain(call) {
  call.on("error", () => {});
  call.resume();
  return new Promise((resolve) => call.on("status", resolve));
}

for (const id of [1, 9]) await new Promise((resolve) => books.Get({ id }, metadata, resolve));
for (const name of ["fiction", "closed"]) await drain(books.List({ name }, metadata));

const lookUp = books.LookUp(metadata);
for (const id of [2, 1]) {
  lookUp.write({ id });
  await once(lookUp, "data");
}
await drain(lookUp.end());
books.close();
