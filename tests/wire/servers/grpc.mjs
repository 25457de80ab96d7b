// Serves books.proto over TLS, and logs each call.

import { promisify } from "node:util";
import { Books, grpc } from "../books-service.mjs";

const BOOKS = [
  { id: 1, title: "Frankenstein" },
  { id: 2, title: "Flatland" },
];
const OK = { "grpc-status": "0", "grpc-message": "OK" };

/** The body that has these messages: each follows a byte for its compression and four for its length. */
function framed(messages, serialize) {
  const frames = messages.map(serialize).flatMap((bytes) => {
    const prefix = Buffer.alloc(5);
    prefix.writeUInt32BE(bytes.length, 1);
    return [prefix, bytes];
  });
  return Buffer.concat(frames);
}

function handlers(rig) {
  function log(name, received, sent, trailers) {
    const { path, requestSerialize, responseSerialize } = Books.service[name];
    const bodies = { request: framed(received, requestSerialize), response: framed(sent, responseSerialize) };
    rig.log({ method: "POST", url: `https://shop.test${path}`, version: "HTTP/2", status: 200, ...bodies, trailers });
  }

  return {
    Get({ request }, answer) {
      const book = BOOKS[request.id - 1];
      if (book) {
        log("Get", [request], [book], OK);
        return answer(null, book);
      }
      // With no message, the status is in the response's only headers.
      log("Get", [request], []);
      answer({ code: grpc.status.NOT_FOUND, details: "no such book" });
    },

    List(call) {
      for (const book of BOOKS) call.write(book);
      if (call.request.name === "fiction") {
        log("List", [call.request], BOOKS, OK);
        return call.end();
      }
      log("List", [call.request], BOOKS, { "grpc-status": "14", "grpc-message": "shelf%20is%20closed" });
      call.emit("error", { code: grpc.status.UNAVAILABLE, details: "shelf is closed" });
    },

    LookUp(call) {
      const received = [];
      const bookOf = ({ id }) => BOOKS[id - 1];
      call.on("data", (request) => {
        received.push(request);
        call.write(bookOf(request));
      });
      call.on("end", () => {
        log("LookUp", received, received.map(bookOf), OK);
        call.end();
      });
    },
  };
}

export async function serveGrpc(rig) {
  const { cert, key } = rig.certificate;
  const credentials = grpc.ServerCredentials.createSsl(null, [{ cert_chain: cert, private_key: key }]);
  const server = new grpc.Server();
  server.addService(Books.service, handlers(rig));
  await promisify(server.bindAsync).call(server, "127.0.0.1:443", credentials);
  rig.defer(() => server.forceShutdown());
}
