// Follows redirects as the Fetch standard does, without leaving the stand-in.
//
// A request here is `{method, url, headers, body}`, with a `URL`, and an object whose names are in lower case.
// A reply is `{status, headers, body}`, with pairs.
import { cookieHeader, cookiesSetBy } from "./cookies.js";

export const MAX_REDIRECTS = 20;

const REDIRECT_STATUSES = [301, 302, 303, 307, 308];
const BODY_HEADERS = ["content-encoding", "content-language", "content-length", "content-location", "content-type"];

/** What `fetch` rejects with when there is no response. */
export class NetworkError extends TypeError {
  constructor(reason) {
    super("fetch failed", { cause: new Error(reason) });
  }
}

/** The request that a reply sends the client on to, without cookies. `undefined` if it is no redirect. */
export function nextRequest(request, reply) {
  const [, location] = reply.headers.find(([name]) => name === "location") ?? [];
  if (!REDIRECT_STATUSES.includes(reply.status) || location === undefined) return undefined;
  const url = URL.canParse(location, request.url) ? new URL(location, request.url) : undefined;
  if (!["http:", "https:"].includes(url?.protocol)) throw new NetworkError("a redirect leads to no HTTP URL");

  const becomesGet = reply.status === 303 ? request.method !== "HEAD" : reply.status < 303 && request.method === "POST";
  const dropped = ["cookie", ...(becomesGet ? BODY_HEADERS : []), ...(url.origin === request.url.origin ? [] : ["authorization"])];
  const headers = Object.fromEntries(Object.entries(request.headers).filter(([name]) => !dropped.includes(name)));
  return becomesGet ? { method: "GET", url, headers } : { ...request, url, headers };
}

/** Adds the jar's cookies to a request, after any that it has. */
export async function withCookies(request, jar) {
  const fromJar = cookieHeader((await jar?.cookies(request.url.href)) ?? []);
  const cookie = [request.headers.cookie, fromJar].filter(Boolean).join("; ");
  return cookie ? { ...request, headers: { ...request.headers, cookie } } : request;
}

/**
 * Goes on from a request and its reply to the last of their redirects, and gives that `{request, reply}`.
 *
 * `jar`, if there is one, gets the cookies of each reply. A redirect for which `stopsAt(next)` holds is not followed.
 */
export async function followRedirects(first, { send, jar, stopsAt }) {
  let { request, reply } = first;
  for (let count = 0; count <= MAX_REDIRECTS; count++) {
    await jar?.addCookies(cookiesSetBy(reply.headers, request.url));
    const next = nextRequest(request, reply);
    if (!next || stopsAt(next)) return { request, reply };
    request = await withCookies(next, jar);
    reply = await send(request);
  }
  throw new NetworkError("there are too many redirects");
}

/** The headers of a reply, without those that are captured text and no valid header. */
export function validHeaders(reply) {
  const headers = new Headers();
  return reply.headers.filter(([name, value]) => {
    try {
      headers.append(name, value);
      return true;
    } catch {
      return false;
    }
  });
}
