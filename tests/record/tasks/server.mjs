// A task list behind a login.

import fs from "node:fs";

const file = (name, type) => [200, fs.readFileSync(new URL(name, import.meta.url)), { "content-type": type }];
const json = (status, value, headers) => [status, JSON.stringify(value), { "content-type": "application/json", ...headers }];

export function tasks(password, session) {
  const all = ["Plan", "Write", "Review"].map((title, index) => ({ id: index + 1, title, done: index === 0 }));
  let latest = all.length;
  return ({ method, headers }, url, text) => {
    const body = JSON.parse(text || "{}");
    const index = all.findIndex(({ id }) => url.pathname === `/api/tasks/${id}`);
    if (url.pathname === "/") return file("index.html", "text/html");
    if (url.pathname === "/page.js") return file("page.js", "text/javascript");
    if (url.pathname === "/api/login" && body.password === password) {
      return json(200, { user: body.user }, { "set-cookie": `session=${session}; HttpOnly; Path=/` });
    }
    if (!url.pathname.startsWith("/api/")) return [404];
    if (!headers.cookie?.includes(session)) return json(401, {});
    if (method === "POST") {
      const task = { id: ++latest, title: body.title, done: false };
      all.push(task);
      return json(201, task);
    }
    if (method === "PATCH") return json(200, Object.assign(all[index], body));
    if (method === "DELETE") {
      all.splice(index, 1);
      return [204];
    }
    const wanted = url.searchParams.get("done");
    return json(200, all.filter(({ done }) => !wanted || wanted === String(done)));
  };
}
