// The real servers of the front end in `app/`: one for its files and one for its API, both on loopback.

import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { text } from "node:stream/consumers";

export const USER = "ada";
export const PASSWORD = "correct horse";

/** The cookie of a signed-in user. A stand-in must never serve its value. */
export const COOKIE = "session=CANARY-session";

export const NOTICES = ["Bins go out on Monday", "The ladder is back", "No water until noon"];

const FILES = {
  "/": ["index.html", "text/html; charset=utf-8"],
  "/app.js": ["app.js", "text/javascript"],
  "/style.css": ["style.css", "text/css"],
  "/logo.svg": ["logo.svg", "image/svg+xml"],
};

const CHORES = [
  ["Descale the kettle", "kitchen"],
  ["Rake the leaves", "garden"],
  ["Sort the boxes", "attic"],
  ["Clean the oven", "kitchen"],
  ["Prune the roses", "garden"],
  ["Patch the roof", "attic"],
  ["Defrost the freezer", "kitchen"],
  ["Mow the lawn", "garden"],
  ["Oil the hatch", "attic"],
  ["Sharpen the knives", "kitchen"],
];

/** What an export says each time that it is polled. */
const EXPORT_PHASES = ["queued", "running", "running", "done"];

/** Starts both servers on free ports. `reset` puts the first data back. */
export async function startBackend() {
  let api = new Api();
  const pageServer = await listen((request, response) => serveFile(request, response, apiServer.origin));
  const apiServer = await listen((request, response) => api.serve(request, response, pageServer.origin));
  return {
    pageOrigin: pageServer.origin,
    apiOrigin: apiServer.origin,
    reset() {
      api = new Api();
    },
    stop: () => Promise.all([pageServer.stop(), apiServer.stop()]),
  };
}

/** Starts a server on a free port of loopback. */
export async function listen(listener) {
  const server = http.createServer(listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  function stop() {
    const closed = new Promise((resolve) => server.close(resolve));
    server.closeAllConnections();
    return closed;
  }
  return { origin: `http://127.0.0.1:${server.address().port}`, stop };
}

function serveFile(request, response, apiOrigin) {
  if (request.url === "/config.js") {
    response.writeHead(200, { "content-type": "text/javascript" }).end(`export const API = "${apiOrigin}";\n`);
  } else if (Object.hasOwn(FILES, request.url)) {
    const [name, type] = FILES[request.url];
    response.writeHead(200, { "content-type": type }).end(fs.readFileSync(new URL(`app/${name}`, import.meta.url)));
  } else {
    response.writeHead(404).end();
  }
}

class Api {
  chores = CHORES.map(([title, room], index) => ({ id: index + 1, title, room }));
  lastChoreId = CHORES.length;
  /** How often each export has been polled. Its id is its position, from 1. */
  exportPolls = [];

  async serve(request, response, pageOrigin) {
    const url = new URL(request.url, pageOrigin);
    const body = await text(request);
    response.setHeader("access-control-allow-origin", pageOrigin);
    response.setHeader("access-control-allow-credentials", "true");

    if (request.method === "OPTIONS") {
      const allowed = { "access-control-allow-methods": "PUT, DELETE", "access-control-allow-headers": "content-type" };
      response.writeHead(204, allowed).end();
    } else if (url.pathname === "/sign-in") {
      const form = new URLSearchParams(body);
      if (form.get("user") === USER && form.get("password") === PASSWORD) {
        response.setHeader("set-cookie", `${COOKIE}; Path=/; HttpOnly; SameSite=Lax`);
      }
      response.writeHead(303, { location: `${pageOrigin}/` }).end();
    } else if (!request.headers.cookie?.includes(COOKIE)) {
      sendJson(response, 401, { message: "Sign in first" });
    } else if (url.pathname === "/api/notices") {
      response.writeHead(200, { "content-type": "text/event-stream" });
      for (const text of NOTICES) response.write(`event: notice\ndata: ${JSON.stringify({ text })}\n\n`);
      response.end();
    } else {
      sendJson(response, ...this.answer(request.method, url, body && JSON.parse(body)));
    }
  }

  /** The status and the JSON of a signed-in user's call. */
  answer(method, url, body) {
    const id = Number(url.pathname.split("/")[3]);
    const chore = this.chores.find((chore) => chore.id === id);
    const notFound = [404, { message: "Not found" }];
    switch (`${method} ${url.pathname.replace(/\d+$/, "{id}")}`) {
      case "GET /api/me":
        return [200, { name: "Ada" }];
      case "GET /api/chores":
        return [200, this.list(url.searchParams)];
      case "POST /api/chores":
        this.lastChoreId += 1;
        this.chores.push({ id: this.lastChoreId, ...body });
        return [201, this.chores.at(-1)];
      case "PUT /api/chores/{id}":
        return chore ? [200, Object.assign(chore, body)] : notFound;
      case "DELETE /api/chores/{id}":
        this.chores = this.chores.filter((other) => other !== chore);
        return chore ? [204] : notFound;
      case "POST /api/exports":
        return [202, { id: this.exportPolls.push(0), status: "queued" }];
      case "GET /api/exports/{id}":
        return id <= this.exportPolls.length ? [200, this.pollExport(id)] : notFound;
      default:
        return notFound;
    }
  }

  list(query) {
    const matches = this.chores.filter(({ room }) => !query.has("room") || room === query.get("room"));
    const size = Number(query.get("per_page"));
    const start = (Number(query.get("page")) - 1) * size;
    return { items: matches.slice(start, start + size), total: matches.length };
  }

  pollExport(id) {
    const status = EXPORT_PHASES[this.exportPolls[id - 1]] ?? "done";
    this.exportPolls[id - 1] += 1;
    return { id, status };
  }
}

function sendJson(response, status, value) {
  if (value === undefined) response.writeHead(status).end();
  else response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(value));
}
