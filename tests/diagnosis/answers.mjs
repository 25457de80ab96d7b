// What the sites of the cases answer: `{ status, headers, body }`, or `{ hangUp }` for no answer at all.

/** Matches once a visit is over: on its last page, or on the page that Chromium shows for an error. */
export const DONE = "#done, #main-frame-error";

/** What the code of a page may call. */
const HELPERS = `
  const add = (tag, properties) => document.body.appendChild(Object.assign(document.createElement(tag), properties));
  const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  const leave = () => new Promise(() => {});
  const call = async (url, options) => (await fetch(url, options)).text();
  const load = (properties) => new Promise((resolve) => add("script", { ...properties, onload: resolve, onerror: resolve }));
  const connect = (url) => new Promise((resolve) => Object.assign(new WebSocket(url), { onopen: resolve, onerror: resolve }));
  const post = (action) => leave(add("form", { method: "post", action }).submit());`;

function typed(type, status, body, headers) {
  return { status, body, headers: { "content-type": type, ...headers } };
}

export const json = (status, value, headers) => typed("application/json", status, JSON.stringify(value), headers);
export const script = (body, headers) => typed("text/javascript", 200, body, headers);
export const html = (status, body, headers) => typed("text/html; charset=utf-8", status, `<!doctype html>${body}`, headers);
export const redirect = (location, headers) => ({ status: 302, headers: { location, ...headers } });

/** Code that leaves its page for `url`, as a link would. */
export const goTo = (url) => `await leave(location.assign("${url}"));`;

/** A page that runs `code` once it has loaded, and then shows that it is `DONE`. */
export function page(code, headers) {
  const program = `${HELPERS}
  onload = async () => {
    await sleep(0);
    try { ${code} } catch (error) { console.error(String(error)); }
    add("p", { id: "done", textContent: "Done" });
  };`;
  return html(200, `<title>Shop</title><link rel="icon" href="data:,"><body><script>${program}</script>`, headers);
}
