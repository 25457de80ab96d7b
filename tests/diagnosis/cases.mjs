// Small sites, each with one fault that a browser really meets, and each with a twin that lacks it.
//
// A case has the `reason` that Chromium is to give, as `reasons.mjs` words it. Its `build` gets the origins of a site of
// its own and whether to have the fault. It returns the `routes` of the site by URL, the first of which is opened. A route
// is an answer as in `answers.mjs`, or a function from the request to one.

import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";

import { goTo, html, json, page, redirect, script } from "./answers.mjs";

/** Every planted credential has this in it. */
export const PLANTED = "Zq7PlantedXw93kT";

/** The parts of planted tokens that do not show `PLANTED` as it is. */
export const plantedTokenParts = new Set();

const insecure = (origin) => origin.replace("https:", "http:");
const domainOf = (app) => new URL(app).host.replace("app.", "");
const allow = (origin) => ({ "access-control-allow-origin": origin });
const allowWithCookies = (origin) => ({ ...allow(origin), "access-control-allow-credentials": "true" });
const hasSession = (request) => request.headers.cookie?.includes(PLANTED);

/** A GET from another origin, whose answer has the `faulty` headers or the `sound` ones. */
function simpleCall(name, reason, { options = {}, hasCookie, faulty, sound = allow }) {
  const cookieFor = (app) => ({ "set-cookie": `sid=${PLANTED}; Domain=${domainOf(app)}` });
  const build = ({ app, api, partner }, hasFault) => ({
    [`${app}/`]: page(`await call("${api}/orders", ${JSON.stringify(options)})`, hasCookie && cookieFor(app)),
    [`${api}/orders`]: json(200, { orders: [] }, hasFault ? faulty(app, partner) : sound(app)),
  });
  return { name, reason, build };
}

/** A PUT with a token from another origin. `spoil` makes the faulty answer to its preflight from the sound headers. */
function preflightedCall(name, reason, spoil) {
  const options = { method: "PUT", headers: { authorization: `Bearer ${PLANTED}`, "x-tenant": "north" }, body: "paid" };
  function build({ app, api }, hasFault) {
    const headers = { ...allow(app), "access-control-allow-methods": "GET, PUT", "access-control-allow-headers": "authorization, x-tenant" };
    const preflight = hasFault ? spoil(headers) : { status: 204, headers };
    return {
      [`${app}/`]: page(`await call("${api}/orders/7", ${JSON.stringify(options)})`),
      [`${api}/orders/7`]: ({ method }) => (method === "OPTIONS" ? preflight : json(200, { id: 7 }, allow(app))),
    };
  }
  return { name, reason, build };
}

/** The answer of a route that needs the session cookie. */
function profile(headers) {
  return (request) => (hasSession(request) ? json(200, { name: "Ada" }, headers) : json(401, { error: "Sign in first" }, headers));
}

/**
 * A page that signs in and then reads a profile. `faulty` and `sound` are the `Set-Cookie`, with `$` for the value and
 * `SITE` for the site's domain. `places` may move the `start` page, the `login` and the `reader` off the app's origin.
 */
function signIn(name, reason, { faulty, sound, places = () => ({}), pause = 0, credentials = () => "include" }) {
  function build(site, hasFault) {
    const { start = site.app, login = start, reader = login } = places(site, hasFault);
    const cookie = (hasFault ? faulty : sound).replace("$", PLANTED).replace("SITE", domainOf(start));
    const corsFor = (origin) => (origin === start ? {} : allowWithCookies(start));
    return {
      [`${start}/`]: page(`
        await call("${login}/auth/login", { method: "POST", credentials: "include" });
        await sleep(${pause});
        await call("${reader}/api/me", { credentials: "${credentials(hasFault)}" })`),
      [`${login}/auth/login`]: json(200, { ok: true }, { "set-cookie": cookie, ...corsFor(login) }),
      [`${reader}/api/me`]: profile(corsFor(reader)),
    };
  }
  return { name, reason, build };
}

/** A page that runs `code(url)`, where the URL is of the scheme http with the fault and https without it. */
function mixedContent(name, code, answer) {
  function build({ app, api }, hasFault) {
    const url = `${hasFault ? insecure(api) : api}/widget`;
    return { [`${app}/`]: page(code(url)), [url]: answer(app) };
  }
  return { name, reason: "mixed-content", build };
}

/** A page that runs `code` to load `path`, and with the fault gets a page in place of the `sound` answer. */
function wrongContent(name, reason, { path, code, sound }) {
  const build = ({ app }, hasFault) => ({
    [`${app}/`]: page(code),
    [`${app}${path}`]: hasFault ? html(200, "<title>Shop</title><div id=root></div>") : sound,
  });
  return { name, reason, build };
}

/** A call to a `host` that `servers.mjs` makes fail, or to one whose connection ends as `hangUp` says. */
function networkError(name, reason, { host = "api", hangUp, method = "GET" }) {
  function build({ app, api }, hasFault) {
    const url = `${hasFault ? api.replace("api", host) : api}/orders`;
    return {
      [`${app}/`]: page(`await call("${url}", { method: "${method}" })`),
      [url]: hasFault && hangUp ? { hangUp } : json(200, { orders: [] }, { ...allow(app), "access-control-allow-methods": method }),
    };
  }
  return { name, reason, build };
}

/** A JWT that ends `seconds` from now, and was issued two hours before its end. */
function token(seconds) {
  const exp = Math.floor(Date.now() / 1000) + seconds;
  const encode = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");
  const claims = encode({ sub: PLANTED, iat: exp - 7200, exp });
  plantedTokenParts.add(claims);
  return `${encode({ alg: "HS256", typ: "JWT" })}.${claims}.${PLANTED}`;
}

/** A page that gets a token and sends the `member` of the answer that it takes for it. Only a fresh token is accepted. */
function bearer(name, reason, { seconds = 3600, member = "access_token" }) {
  function build({ app }, hasFault) {
    const fresh = token(3600);
    const isAccepted = ({ headers }) => headers.authorization === `Bearer ${fresh}`;
    return {
      [`${app}/`]: page(`
        const session = JSON.parse(await call("/auth/session"));
        await call("/api/me", { headers: { authorization: "Bearer " + session.${hasFault ? member : "access_token"} } })`),
      [`${app}/auth/session`]: json(200, { access_token: hasFault ? token(seconds) : fresh }),
      [`${app}/api/me`]: (request) => (isAccepted(request) ? json(200, { name: "Ada" }) : json(401, { error: "Sign in first" })),
    };
  }
  return { name, reason, build };
}

const CORS = [
  simpleCall("cors-no-allow-origin", "cors:MissingAllowOriginHeader", { faulty: () => ({}) }),
  simpleCall("cors-other-origin", "cors:AllowOriginMismatch", { faulty: (_, partner) => allow(partner) }),
  simpleCall("cors-several-origins", "cors:MultipleAllowOriginValues", { faulty: (app, partner) => allow([app, partner]) }),
  simpleCall("cors-wildcard-with-credentials", "cors:WildcardOriginNotAllowed", {
    options: { credentials: "include" },
    faulty: () => allowWithCookies("*"),
    sound: allowWithCookies,
  }),
  simpleCall("cors-wildcard-with-cookie", "cors:WildcardOriginNotAllowed", {
    options: { credentials: "include" },
    hasCookie: true,
    faulty: () => allow("*"),
    sound: allowWithCookies,
  }),
  simpleCall("cors-no-allow-credentials", "cors:InvalidAllowCredentials", {
    options: { credentials: "include" },
    faulty: allow,
    sound: allowWithCookies,
  }),
  preflightedCall("cors-preflight-no-allow-origin", "cors:PreflightMissingAllowOriginHeader", () => ({ status: 204 })),
  preflightedCall("cors-preflight-status", "cors:PreflightInvalidStatus", (headers) => ({ status: 401, headers })),
  preflightedCall("cors-preflight-redirect", "cors:PreflightDisallowedRedirect", (headers) => redirect("/login", headers)),
  preflightedCall("cors-method", "cors:MethodDisallowedByPreflightResponse", (headers) => ({
    status: 204,
    headers: { ...headers, "access-control-allow-methods": "GET, POST" },
  })),
  preflightedCall("cors-header", "cors:HeaderDisallowedByPreflightResponse", (headers) => ({
    status: 204,
    headers: { ...headers, "access-control-allow-headers": "authorization" },
  })),
];

const REJECTED_COOKIES = [
  signIn("rejected-none-without-secure", "set-cookie:SameSiteNoneInsecure", {
    faulty: "sid=$; Path=/; SameSite=None",
    sound: "sid=$; Path=/; SameSite=None; Secure",
  }),
  signIn("rejected-foreign-domain", "set-cookie:InvalidDomain", {
    faulty: "sid=$; Path=/; Domain=elsewhere.test",
    sound: "sid=$; Path=/; Domain=SITE",
  }),
  signIn("rejected-public-suffix", "set-cookie:InvalidDomain", {
    faulty: "sid=$; Path=/; Domain=co.uk",
    sound: "sid=$; Path=/; Domain=SITE",
    places: ({ british }) => ({ start: british }),
  }),
  signIn("rejected-host-prefix", "set-cookie:InvalidPrefix", {
    faulty: "__Host-sid=$; Path=/; Secure; Domain=SITE",
    sound: "__Host-sid=$; Path=/; Secure",
  }),
  signIn("rejected-secure-prefix", "set-cookie:InvalidPrefix", { faulty: "__Secure-sid=$; Path=/", sound: "__Secure-sid=$; Path=/; Secure" }),
  // The name and the value may have 4,096 bytes together.
  signIn("rejected-too-large", "set-cookie:NameValuePairExceedsMaxSize", {
    faulty: `sid=$${"x".repeat(4094 - PLANTED.length)}; Path=/`,
    sound: `sid=$${"x".repeat(4093 - PLANTED.length)}; Path=/`,
  }),
  signIn("rejected-secure-over-http", "set-cookie:SecureOnly", {
    faulty: "sid=$; Path=/; Secure",
    sound: "sid=$; Path=/",
    places: ({ app }) => ({ start: insecure(app) }),
  }),
  signIn("rejected-lax-cross-site", "set-cookie:SameSiteLax", {
    faulty: "sid=$; Path=/; Secure; SameSite=Lax; Partitioned",
    sound: "sid=$; Path=/; Secure; SameSite=None; Partitioned",
    places: ({ partner }) => ({ login: partner }),
  }),
  // These browsers block third-party cookies, as a private window does.
  signIn("rejected-third-party", "set-cookie:UserPreferences", {
    faulty: "sid=$; Path=/; Secure; SameSite=None",
    sound: "sid=$; Path=/; Secure; SameSite=None; Partitioned",
    places: ({ partner }) => ({ login: partner }),
  }),
];

const UNSENT_COOKIES = [
  signIn("unsent-path", "cookie:NotOnPath", { faulty: "sid=$; Path=/auth", sound: "sid=$; Path=/" }),
  signIn("unsent-default-path", "cookie:NotOnPath", { faulty: "sid=$", sound: "sid=$; Path=/" }),
  signIn("unsent-host-only", "cookie:DomainMismatch", {
    faulty: "sid=$; Path=/",
    sound: "sid=$; Path=/; Domain=SITE",
    places: ({ api }) => ({ reader: api }),
  }),
  signIn("unsent-domain", "cookie:DomainMismatch", {
    faulty: "sid=$; Path=/; Domain=app.SITE",
    sound: "sid=$; Path=/; Domain=SITE",
    places: ({ api }) => ({ reader: api }),
  }),
  signIn("unsent-expired", "cookie:gone", { faulty: "sid=$; Path=/; Max-Age=1", sound: "sid=$; Path=/; Max-Age=3600", pause: 2100 }),
  signIn("unsent-without-credentials", "cookie:not-asked-for", {
    faulty: "sid=$; Path=/",
    sound: "sid=$; Path=/",
    places: ({ api }) => ({ login: api }),
    credentials: (hasFault) => (hasFault ? "same-origin" : "include"),
  }),
  {
    name: "unsent-secure",
    reason: "cookie:SecureOnly",
    build: ({ app }, hasFault) => ({
      [`${app}/`]: page(goTo(`${insecure(app)}/account`), { "set-cookie": `sid=${PLANTED}; Path=/${hasFault ? "; Secure" : ""}` }),
      [`${insecure(app)}/account`]: page(`await call("/api/me")`),
      [`${insecure(app)}/api/me`]: profile(),
    }),
  },
  {
    // A form that another site posts, as on the way back from a payment. The twin comes back by a link.
    name: "unsent-lax",
    reason: "cookie:SameSiteLax",
    build: ({ app, partner }, hasFault) => ({
      [`${app}/`]: page(goTo(`${partner}/pay`), { "set-cookie": `sid=${PLANTED}; Path=/; Secure; SameSite=Lax` }),
      [`${partner}/pay`]: page(hasFault ? `await post("${app}/paid")` : goTo(`${app}/paid`)),
      [`${app}/paid`]: (request) => ({ ...page(""), status: hasSession(request) ? 200 : 401 }),
    }),
  },
  {
    name: "unsent-strict",
    reason: "cookie:SameSiteStrict",
    build: ({ app, partner }, hasFault) => ({
      [`${app}/`]: page(goTo(`${partner}/pay`), { "set-cookie": `sid=${PLANTED}; Path=/; Secure; SameSite=${hasFault ? "Strict" : "Lax"}` }),
      [`${partner}/pay`]: page(goTo(`${app}/paid`)),
      [`${app}/paid`]: (request) => ({ ...page(""), status: hasSession(request) ? 200 : 401 }),
    }),
  },
];

const LOOPS = [
  {
    name: "loop-cookie",
    reason: "set-cookie:SameSiteNoneInsecure",
    consequence: "net::ERR_TOO_MANY_REDIRECTS",
    build: ({ app }, hasFault) => ({
      [`${app}/`]: page(goTo("/account")),
      [`${app}/account`]: (request) => (hasSession(request) ? page("") : redirect("/login")),
      [`${app}/login`]: redirect("/account", { "set-cookie": `sid=${PLANTED}; Path=/; SameSite=None${hasFault ? "" : "; Secure"}` }),
    }),
  },
  {
    name: "loop-scheme",
    reason: "net::ERR_TOO_MANY_REDIRECTS",
    build: ({ app }, hasFault) => ({
      [`${app}/`]: page(goTo(`${insecure(app)}/account`)),
      [`${insecure(app)}/account`]: redirect(`${app}/account`),
      [`${app}/account`]: hasFault ? redirect(`${insecure(app)}/account`) : page(""),
    }),
  },
  {
    name: "loop-plain",
    reason: "net::ERR_TOO_MANY_REDIRECTS",
    build: ({ app }, hasFault) => ({
      [`${app}/`]: page(goTo("/docs")),
      [`${app}/docs`]: redirect("/docs/"),
      [`${app}/docs/`]: hasFault ? redirect("/docs") : page(""),
    }),
  },
  {
    name: "loop-fetch",
    reason: "net::ERR_TOO_MANY_REDIRECTS",
    build: ({ app }, hasFault) => ({
      [`${app}/`]: page(`await call("/api/orders")`),
      [`${app}/api/orders`]: redirect("/api/orders/"),
      [`${app}/api/orders/`]: hasFault ? redirect("/api/orders") : json(200, []),
    }),
  },
];

const MIXED_CONTENT = [
  mixedContent(
    "mixed-script",
    (url) => `await load({ src: "${url}" })`,
    () => script("window.widget = 1;"),
  ),
  mixedContent(
    "mixed-fetch",
    (url) => `await call("${url}")`,
    (app) => json(200, { widget: 1 }, allow(app)),
  ),
  mixedContent(
    "mixed-websocket",
    (url) => `await connect("${url.replace("http", "ws")}")`,
    () => ({ status: 426 }),
  ),
  {
    // A server behind a proxy that ends TLS adds a slash, and takes its own scheme for http.
    name: "mixed-redirect",
    reason: "mixed-content",
    build({ app }, hasFault) {
      const target = `${hasFault ? insecure(app) : app}/api/orders/`;
      return { [`${app}/`]: page(`await call("/api/orders")`), [`${app}/api/orders`]: redirect(target), [target]: json(200, []) };
    },
  },
];

const WRONG_CONTENT = [
  wrongContent("html-for-script", "html-as-script", { path: "/app.js", code: `await load({ src: "/app.js" })`, sound: script("window.app = 1;") }),
  wrongContent("html-for-module", "html-as-script", {
    path: "/app.js",
    code: `await load({ src: "/app.js", type: "module" })`,
    sound: script("export default 1;"),
  }),
  wrongContent("html-for-json", "html-as-json", {
    path: "/api/orders",
    code: `JSON.parse(await call("/api/orders", { headers: { accept: "application/json" } }))`,
    sound: json(200, { orders: [] }),
  }),
];

const NETWORK_ERRORS = [
  networkError("network-refused", "net::ERR_CONNECTION_REFUSED", { host: "refused" }),
  networkError("network-refused-preflight", "net::ERR_CONNECTION_REFUSED", { host: "refused", method: "DELETE" }),
  networkError("network-reset", "net::ERR_CONNECTION_RESET", { hangUp: "reset" }),
  networkError("network-name", "net::ERR_NAME_NOT_RESOLVED", { host: "missing" }),
  networkError("network-certificate", "net::ERR_CERT_AUTHORITY_INVALID", { host: "untrusted" }),
  networkError("network-empty", "net::ERR_EMPTY_RESPONSE", { hangUp: "close" }),
];

const CREDENTIALS = [
  bearer("token-expired", "sent:expired-token", { seconds: -3600 }),
  bearer("token-undefined", "sent:undefined-token", { member: "accessToken" }),
];

const REPORTS = ["sales", "stock", "staff", "costs", "taxes", "rents"];

const SLOWNESS = [
  {
    // A browser opens six connections to a host over HTTP/1.1, so the last of 24 calls waits for three rounds.
    name: "queued",
    reason: "waited-for-a-connection",
    build({ app }, hasFault) {
      const periods = hasFault ? ["daily", "weekly", "monthly", "yearly"] : ["daily"];
      const urls = periods.flatMap((period) => REPORTS.map((report) => `${app}/${period}/${report}`));
      const slowly = () => sleep(500, json(200, { rows: [] }));
      return {
        [`${app}/`]: page(`await Promise.all(${JSON.stringify(urls)}.map((url) => call(url)))`),
        ...Object.fromEntries(urls.map((url) => [url, slowly])),
      };
    },
  },
  {
    name: "uncached",
    reason: "downloaded-again",
    build({ app }, hasFault) {
      const body = gzipSync(`window.app = "${randomBytes(200_000).toString("base64")}";`);
      const headers = { "content-encoding": "gzip", "cache-control": hasFault ? "no-store" : "max-age=3600" };
      const loadApp = `await load({ src: "/app.js" });`;
      return {
        [`${app}/`]: page(loadApp + goTo("/cart")),
        [`${app}/cart`]: page(loadApp + goTo("/checkout")),
        [`${app}/checkout`]: page(loadApp),
        [`${app}/app.js`]: script(body, headers),
      };
    },
  },
];

export const CASES = [CORS, REJECTED_COOKIES, UNSENT_COOKIES, LOOPS, MIXED_CONTENT, WRONG_CONTENT, NETWORK_ERRORS, CREDENTIALS, SLOWNESS].flat();

/** A visit for each case and each twin. Its `number` is in its host names, so that no two share a cookie or a cache. */
export function visitsOf(cases) {
  const pairs = cases.flatMap((fault) => [true, false].map((hasFault) => ({ fault, hasFault })));
  return pairs.map(({ fault, hasFault }, number) => {
    const site = {
      app: `https://app.shop${number}.test`,
      api: `https://api.shop${number}.test`,
      partner: `https://www.partner${number}.test`,
      british: `https://app.shop${number}.co.uk`,
    };
    const routes = fault.build(site, hasFault);
    return { name: hasFault ? fault.name : `${fault.name}-twin`, fault, hasFault, number, routes, start: Object.keys(routes)[0] };
  });
}

/** The `number` of the visit that `url` belongs to. */
export function visitNumber(url) {
  return Number(new URL(url).hostname.match(/\d+/)?.[0]);
}
