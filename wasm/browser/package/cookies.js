// Reads Set-Cookie headers, and keeps the cookies of a client that has no jar of its own.

const SAME_SITE = { strict: "Strict", lax: "Lax", none: "None" };

/** `" a = b=c"` gives `["a", "b=c"]`. */
function splitPair(text) {
  const [name, ...rest] = text.split("=");
  return [name.trim(), rest.join("=").trim()];
}

/** In seconds since 1970, or -1 for a cookie that does not expire. A time that has passed is 1. */
function expiry(attributes) {
  const byAge = Date.now() / 1000 + Number.parseInt(attributes.get("max-age"), 10);
  const byDate = Date.parse(attributes.get("expires")) / 1000;
  const seconds = Number.isNaN(byAge) ? byDate : byAge;
  if (Number.isNaN(seconds)) return -1;
  // Browsers keep no cookie for more than 400 days.
  const latest = Date.now() / 1000 + 400 * 24 * 3600;
  return seconds <= Date.now() / 1000 ? 1 : Math.min(seconds, latest);
}

/** A domain with a leading dot also stands for the hosts under it. */
function isInDomain(host, domain) {
  return domain.startsWith(".") ? `.${host}`.endsWith(domain) : host === domain;
}

function isUnderPath(path, prefix) {
  return path === prefix || path.startsWith(prefix.endsWith("/") ? prefix : `${prefix}/`);
}

/** The cookie that a response from `url` sets, in Playwright's form. `undefined` if a browser would drop it. */
function parseCookie(header, url) {
  const [[name, value], ...pairs] = header.split(";").map(splitPair);
  const attributes = new Map(pairs.map(([key, text]) => [key.toLowerCase(), text]));
  const namedDomain = attributes.get("domain")?.replace(/^\./, "").toLowerCase();
  const domain = namedDomain ? `.${namedDomain}` : url.hostname;
  if (!name || !isInDomain(url.hostname, domain)) return undefined;
  const folder = url.pathname.slice(0, url.pathname.lastIndexOf("/")) || "/";
  return {
    name,
    value,
    domain,
    path: attributes.get("path")?.startsWith("/") ? attributes.get("path") : folder,
    expires: expiry(attributes),
    httpOnly: attributes.has("httponly"),
    secure: attributes.has("secure"),
    sameSite: SAME_SITE[attributes.get("samesite")?.toLowerCase()],
  };
}

/** The cookies that a response from `url` sets. `headers` are pairs. */
export function cookiesSetBy(headers, url) {
  const setting = headers.filter(([name]) => name === "set-cookie");
  return setting.map(([, header]) => parseCookie(header, url)).filter(Boolean);
}

/** The value of a Cookie header. */
export function cookieHeader(cookies) {
  return cookies.map(({ name, value }) => `${name}=${value}`).join("; ");
}

const hasExpired = ({ expires }) => expires !== -1 && expires <= Date.now() / 1000;

/** Where there is a page, as under jsdom, it can read a cookie such as a CSRF token. */
function showToPage(cookie) {
  if (cookie.httpOnly || !globalThis.document) return;
  const age = hasExpired(cookie) ? "; max-age=0" : "";
  // biome-ignore lint/suspicious/noDocumentCookie: jsdom has no Cookie Store API.
  globalThis.document.cookie = `${cookie.name}=${cookie.value}; path=${cookie.path}${age}`;
}

/** It has the two methods of a Playwright context that are needed to follow a redirect. */
export class CookieJar {
  #cookies = new Map();

  addCookies(cookies) {
    for (const cookie of cookies) {
      this.#cookies.set(`${cookie.domain};${cookie.path};${cookie.name}`, cookie);
      showToPage(cookie);
    }
  }

  /** Those that go with a request to `href`. Nothing leaves the process, so `Secure` holds none back. */
  cookies(href) {
    const { hostname, pathname } = new URL(href);
    const isSent = (cookie) => !hasExpired(cookie) && isInDomain(hostname, cookie.domain) && isUnderPath(pathname, cookie.path);
    return [...this.#cookies.values()].filter(isSent);
  }

  clear() {
    for (const cookie of this.#cookies.values()) showToPage({ ...cookie, expires: 1 });
    this.#cookies.clear();
  }
}
