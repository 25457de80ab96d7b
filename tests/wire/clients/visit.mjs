// What a page does in the shop. The steps are not scripts of the page, so that no body has a credential.

import { BEARER, numberedRows } from "../servers/shop.mjs";

/** Fetches from the page, and reads the whole response. `json` or `bytes` is the request's body. */
export function call(page, method, url, { headers = {}, json, bytes, mode } = {}) {
  const type = json ? { "content-type": "application/json" } : {};
  const options = { method, mode, headers: { ...type, ...headers }, body: json && JSON.stringify(json) };
  return page.evaluate(
    async ({ url, options, bytes }) => {
      const response = await fetch(url, bytes ? { ...options, body: new Uint8Array(bytes) } : options);
      await response.arrayBuffer();
    },
    { url, options, bytes: bytes && [...bytes] },
  );
}

export async function signIn(page, origin) {
  await page.goto(origin);
  await call(page, "POST", "/api/login", { json: { user: "ada" } });
  await call(page, "GET", "/api/me", { headers: { authorization: BEARER } });
}

export async function editBooks(page) {
  const book = { title: "Erewhon", author: "Samuel Butler", price: 7 };
  await call(page, "GET", "/api/books");
  await call(page, "POST", "/api/books", { json: book });
  await call(page, "GET", "/api/books/3");
  await call(page, "PUT", "/api/books/3", { json: { ...book, price: 8 } });
  await call(page, "DELETE", "/api/books/3");
  await call(page, "GET", "/api/books");
}

/** Each kind of response, and then three transfers at once. */
export async function browse(page) {
  await call(page, "GET", "/api/reviews");
  await call(page, "HEAD", "/download");
  await call(page, "GET", "/api/catalog");
  await call(page, "GET", "/api/catalog", { headers: { "if-none-match": '"catalog-1"' } });
  await call(page, "GET", "/api/missing?q=caf%C3%A9");
  await call(page, "GET", "/api/broken");
  await call(page, "GET", "/old");
  await call(page, "GET", "/api/hinted");
  await Promise.all([
    call(page, "POST", "/upload", {
      bytes: numberedRows(60_000, 2),
      headers: { "content-type": "application/octet-stream" },
    }),
    call(page, "GET", "/download"),
    call(page, "GET", "/api/feed"),
  ]);
}

/** After the server's greeting, sends text, the same text again, bytes and a long text, each after the last one's echo. */
export function chat(page) {
  return page.evaluate(async () => {
    const socket = new WebSocket(`${location.origin.replace("http", "ws")}/live`);
    const next = (event) => new Promise((resolve) => socket.addEventListener(event, resolve, { once: true }));
    const order = JSON.stringify({ type: "order", title: "Flatland" });
    await next("message");
    for (const message of [order, order, new Uint8Array([0, 1, 2, 253, 254, 255]), "très long ".repeat(500)]) {
      socket.send(message);
      await next("message");
    }
    socket.close(1000, "done");
    await next("close");
  });
}

/** Has the server close the connection, and goes on over a new one. */
export async function reconnect(page) {
  await call(page, "GET", "/api/last");
  await page.waitForTimeout(300);
  await call(page, "GET", "/api/books/2");
}

/** All that works over each version of HTTP. */
export async function shop(page, origin) {
  await signIn(page, origin);
  await editBooks(page);
  await browse(page);
}

/** The same, with what needs TCP. */
export async function shopAndChat(page, origin) {
  await shop(page, origin);
  await reconnect(page);
  await chat(page);
}
