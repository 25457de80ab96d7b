// A stand-in behind the signature of `fetch`, and the same as a resolver for MSW.
import { followRedirects, NetworkError, nextRequest, validHeaders, withCookies } from "./redirects.js";

const BODILESS_STATUSES = [204, 205, 304];

/** `client` is `{send(request, signal), jarFor(request), origin}`. A relative URL is one of that recorded origin. */
export async function fetchFrom(client, input, init) {
  const isUrl = typeof input === "string" || input instanceof URL;
  const given = new Request(isUrl ? new URL(input, client.origin) : input, init);
  given.signal.throwIfAborted();
  const plain = {
    method: given.method,
    url: new URL(given.url),
    headers: { accept: "*/*", ...Object.fromEntries(given.headers) },
    body: new Uint8Array(await given.arrayBuffer()),
  };
  const jar = given.credentials === "omit" ? undefined : client.jarFor(plain);
  const send = (request) => client.send(request, given.signal);

  const first = await withCookies(plain, jar);
  const stopsAt = () => given.redirect !== "follow";
  const { request, reply } = await followRedirects({ request: first, reply: await send(first) }, { send, jar, stopsAt });
  if (given.redirect === "error" && nextRequest(request, reply)) throw new NetworkError("there is a redirect");
  if (reply.status < 200 || reply.status > 599) throw new NetworkError(`fetch cannot take the status ${reply.status}`);

  const hasBody = request.method !== "HEAD" && !BODILESS_STATUSES.includes(reply.status);
  const response = new Response(hasBody ? reply.body : null, { status: reply.status, headers: validHeaders(reply) });
  return withUrl(response, request.url.href.split("#")[0], request !== first);
}

/** The constructor of a response takes neither its `url` nor whether it was `redirected`. */
function withUrl(response, url, redirected) {
  const clone = () => withUrl(Response.prototype.clone.call(response), url, redirected);
  return Object.defineProperties(response, { url: { value: url }, redirected: { value: redirected }, clone: { value: clone } });
}

/**
 * Answers a request that MSW has caught.
 *
 * The redirects are followed here, since MSW follows none for XMLHttpRequest, and would send one that no handler takes to the network.
 */
export async function resolveForMsw(client, request) {
  try {
    const response = await fetchFrom(client, request.clone());
    // MSW has one jar for the whole process, in which a login would outlive a reset.
    response.headers.delete("set-cookie");
    return response;
  } catch (error) {
    if (error instanceof NetworkError || request.signal.aborted) return Response.error();
    throw error;
  }
}
