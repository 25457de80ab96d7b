// Makes the HAR of a long visit to a shop, as Chrome would export it: 1,000 calls, of which one fails.

const CALL_COUNT = 1000;
export const FAILED_ORDINAL = 637;

const ORIGIN = "https://shop.example";
const STARTED = Date.parse("2026-01-05T09:00:00Z");

const SESSION = "planted-session-5f1d9c0b7a2e4468";
const VISITOR = "planted-visitor-90ac31d7";
const SIGNATURE = "planted-signature-Qm9va3Nob3AtMjAyNg";
const base64url = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");
const CLAIMS = base64url({ sub: "customer-8841", iat: STARTED / 1000, exp: STARTED / 1000 + 3600 });
const TOKEN = `${base64url({ alg: "HS256", typ: "JWT" })}.${CLAIMS}.${SIGNATURE}`;

/** The texts of the visit that no answer may have. */
export const CREDENTIALS = [SESSION, VISITOR, SIGNATURE, CLAIMS];

function product(id) {
  return { id, title: `Product ${id}`, price_cents: 499 + id, in_stock: id % 7 !== 0, image: `/images/${id}.webp` };
}

function jsonCall(path, value) {
  return { path, type: "fetch", mimeType: "application/json", text: JSON.stringify(value) };
}

/** What the call with that ordinal is. Beside the failure there are slow calls and repeats, as in any real visit. */
function callAt(ordinal) {
  if (ordinal === 0) {
    const text = `<!doctype html><title>Shop</title>${'<a href="/products">Products</a>'.repeat(200)}`;
    const headers = { "set-cookie": `sid=${SESSION}; Path=/; Secure; HttpOnly; SameSite=Lax` };
    return { path: "/", type: "document", mimeType: "text/html", text, headers };
  }
  if (ordinal === FAILED_ORDINAL) {
    const error = { code: "upstream_unavailable", message: "payments: connection pool exhausted" };
    const sent = JSON.stringify({ cart: "c_20931", shipping: "standard", items: [product(12), product(40)] });
    return { ...jsonCall("/api/checkout", { error }), status: 503, sent, headers: { "retry-after": "30" } };
  }
  if (ordinal % 50 === 1) {
    const text = `export const chunk = ${ordinal};\n${"console.debug(chunk);\n".repeat(1500)}`;
    return { path: `/assets/chunk-${ordinal}.js`, type: "script", mimeType: "text/javascript", text };
  }
  if (ordinal % 10 === 3) {
    const products = Array.from({ length: 24 }, (_, index) => product(ordinal + index));
    return { ...jsonCall(`/api/search?q=term${ordinal}&page=1`, { products }), waitMs: 1400 };
  }
  if (ordinal % 10 === 5) return jsonCall("/api/cart", { id: "c_20931", items: [product(12)] });
  return jsonCall(`/api/products/${ordinal}`, product(ordinal));
}

function fields(object) {
  return Object.entries(object).map(([name, value]) => ({ name, value: String(value) }));
}

function request({ path, type, sent }) {
  const method = sent ? "POST" : "GET";
  const headers = {
    ":authority": "shop.example",
    ":method": method,
    ":path": path,
    ":scheme": "https",
    accept: type === "fetch" ? "application/json, text/plain, */*" : "*/*",
    "accept-encoding": "gzip, deflate, br, zstd",
    "accept-language": "en-GB,en;q=0.9",
    ...(type === "fetch" && { authorization: `Bearer ${TOKEN}` }),
    ...(sent && { "content-length": sent.length, "content-type": "application/json", origin: ORIGIN }),
    cookie: `sid=${SESSION}; visitor=${VISITOR}`,
    priority: "u=1, i",
    referer: `${ORIGIN}/`,
    "sec-ch-ua": '"Chromium";v="131", "Not_A Brand";v="24"',
    "sec-ch-ua-mobile": "?0",
    "sec-ch-ua-platform": '"Linux"',
    "sec-fetch-dest": type === "fetch" ? "empty" : type,
    "sec-fetch-mode": type === "document" ? "navigate" : "cors",
    "sec-fetch-site": "same-origin",
    "user-agent": "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/131.0.0.0 Safari/537.36",
  };
  return {
    method,
    url: ORIGIN + path,
    httpVersion: "http/2.0",
    headers: fields(headers),
    queryString: fields(Object.fromEntries(new URL(path, ORIGIN).searchParams)),
    cookies: fields({ sid: SESSION, visitor: VISITOR }),
    headersSize: -1,
    bodySize: sent?.length ?? 0,
    ...(sent && { postData: { mimeType: "application/json", text: sent } }),
  };
}

function response({ status = 200, mimeType, text, headers }, ordinal, started) {
  const usualHeaders = {
    "cache-control": "no-store",
    "content-length": text.length,
    "content-type": `${mimeType}; charset=utf-8`,
    date: started.toUTCString(),
    server: "nginx",
    "strict-transport-security": "max-age=31536000; includeSubDomains",
    vary: "Accept-Encoding, Origin",
    "x-content-type-options": "nosniff",
    "x-request-id": `7c9e6679-7425-40de-944b-${String(ordinal).padStart(12, "0")}`,
  };
  return {
    status,
    statusText: "",
    httpVersion: "http/2.0",
    headers: fields({ ...usualHeaders, ...headers }),
    cookies: [],
    content: { size: text.length, mimeType, text },
    redirectURL: "",
    headersSize: -1,
    bodySize: -1,
    _transferSize: text.length + 310,
  };
}

function entry(ordinal) {
  const call = callAt(ordinal);
  const started = new Date(STARTED + ordinal * 250);
  const wait = (call.waitMs ?? 30) + (ordinal % 17) * 1.1;
  const timings = { blocked: 1.204, dns: -1, ssl: -1, connect: -1, send: 0.171, wait, receive: 2.3999999975785613 };
  const script = { type: "script", url: `${ORIGIN}/assets/chunk-1.js`, lineNumber: 41 };
  return {
    _initiator: ordinal < 2 ? { type: "other" } : script,
    _resourceType: call.type,
    pageref: "page_1",
    startedDateTime: started.toISOString(),
    time: timings.blocked + timings.send + timings.wait + timings.receive,
    request: request(call),
    response: response(call, ordinal, started),
    cache: {},
    timings,
    serverIPAddress: "203.0.113.7",
  };
}

/** The text of the HAR. */
export function shopVisit() {
  const page = {
    id: "page_1",
    title: `${ORIGIN}/`,
    startedDateTime: new Date(STARTED).toISOString(),
    pageTimings: { onContentLoad: 410, onLoad: 880 },
  };
  const entries = Array.from({ length: CALL_COUNT }, (_, ordinal) => entry(ordinal));
  const creator = { name: "WebInspector", version: "537.36" };
  return JSON.stringify({ log: { version: "1.2", creator, pages: [page], entries } });
}
