// The application: what it answers to each request, whatever the protocol.

/** Each credential has the text PLANTED, and no body has. */
export const SESSION_COOKIE = "session=PLANTED-cookie-7c1f4e9ab2d85360";
export const BEARER = "Bearer PLANTED-token-5b8e02d7c4a1f963";

const PAGE = '<!doctype html><title>Shop</title><link rel="icon" href="data:,"><h1>Shop</h1>\n';
const ETAG = '"catalog-1"';
const ROW_BYTES = 100;

/** Bytes that are not text and that compress well. Each row is numbered, so that a misplaced one shows. */
export function numberedRows(length, seed) {
  const bytes = Buffer.alloc(length);
  for (let at = 0; at < length; at++) bytes[at] = seed + (at % ROW_BYTES) * 37;
  for (let at = 0; at + 2 <= length; at += ROW_BYTES) bytes.writeUInt16BE(at / ROW_BYTES, at);
  return bytes;
}

function json(status, value, headers = {}) {
  return { status, headers: { "content-type": "application/json", ...headers }, body: JSON.stringify(value) };
}

function redirect(status, location) {
  return { status, headers: { location } };
}

function catalog(headers) {
  const caching = { etag: ETAG, "cache-control": "no-cache" };
  if (headers["if-none-match"] === ETAG) return { status: 304, headers: caching };
  return json(200, { shelves: ["fiction", "science"] }, caching);
}

function download(url) {
  const body = numberedRows(Number(url.searchParams.get("bytes") ?? 60_000), 1);
  return { status: 200, headers: { "content-type": "application/octet-stream" }, body };
}

const REVIEWS = Array.from({ length: 40 }, (_, index) => ({ id: index + 1, stars: (index % 5) + 1, text: "Très bon" }));

export class Shop {
  #books = new Map([
    [1, { id: 1, title: "Frankenstein", author: "Mary Shelley", price: 9 }],
    [2, { id: 2, title: "Flatland", author: "Edwin Abbott", price: 6 }],
  ]);
  #nextId = 3;

  /**
   * Returns `status`, `headers` and `body`, and how to send them: with `gzip`, in `pieces`, after early `hints`,
   * with `trailers`, or as the `last` on the connection.
   */
  answer(method, url, headers, body) {
    const bookId = url.pathname.match(/^\/api\/books\/(\d+)$/)?.[1];
    if (bookId) return this.#book(method, Number(bookId), body);

    switch (`${method === "HEAD" ? "GET" : method} ${url.pathname}`) {
      case "GET /":
        return { status: 200, headers: { "content-type": "text/html; charset=utf-8" }, body: PAGE };
      case "POST /api/login":
        return json(
          200,
          { user: "ada" },
          { "set-cookie": [`${SESSION_COOKIE}; Path=/; HttpOnly`, "theme=dark; Path=/"] },
        );
      case "GET /api/me":
        return headers.authorization === BEARER ? json(200, { user: "ada" }) : json(401, { error: "sign in first" });
      case "GET /api/books":
        return json(200, [...this.#books.values()]);
      case "POST /api/books":
        return this.#addBook(body);
      case "GET /api/reviews":
        return { ...json(200, REVIEWS), gzip: true };
      case "GET /api/feed":
        return { ...json(200, REVIEWS.slice(0, 6)), pieces: 3 };
      case "GET /api/report":
        return { ...json(200, { sold: 12 }, { trailer: "x-rows" }), pieces: 2, trailers: { "x-rows": "1" } };
      case "GET /api/catalog":
        return catalog(headers);
      case "GET /api/hours":
        return json(200, { opens: 9, closes: 18 }, { "cache-control": "max-age=3600" });
      case "GET /api/hinted":
        return { ...json(200, { hinted: true }), hints: { link: "</shop.css>; rel=preload; as=style" } };
      case "GET /api/broken":
        return json(500, { error: "the database is down" });
      case "GET /api/last":
        return { ...json(200, { closing: true }), last: true };
      case "GET /old":
        return redirect(301, "/moved");
      case "GET /moved":
        return redirect(302, "/api/books/1");
      case "POST /upload":
        return json(200, { received: body.length });
      case "GET /download":
        return download(url);
      default:
        return json(404, { error: "not found" });
    }
  }

  #addBook(body) {
    const book = { id: this.#nextId++, ...JSON.parse(body) };
    this.#books.set(book.id, book);
    return json(201, book, { location: `/api/books/${book.id}` });
  }

  #book(method, id, body) {
    if (!this.#books.has(id)) return json(404, { error: "no such book" });
    if (method === "DELETE") {
      this.#books.delete(id);
      return { status: 204, headers: {} };
    }
    if (method === "PUT") this.#books.set(id, { id, ...JSON.parse(body) });
    return json(200, this.#books.get(id));
  }
}
