// The sign-ins that are recorded. Each signs in, uses the session and signs out.
//
// `command` starts the application on a port, and `ready` is a path that answers once it runs. `typed` has the secrets that
// the visit types, which the application gets as variables. `visit` drives a `Visitor`.

import assert from "node:assert/strict";

const python = (script) => (port) => ["python", script, port];
const node = (script) => (port) => ["node", script, port];

/** Signs in on oidc-provider's pages, and consents. */
async function signInAtProvider(visitor, password) {
  await visitor.submit({ login: "ada", password }, "Sign-in");
  await visitor.click("Continue");
  await visitor.sees("Hello ada");
}

async function signOutAtProvider(visitor) {
  await visitor.click("Sign out");
  await visitor.click("Yes, sign me out");
  await visitor.sees("Signed out");
}

export const VISITS = {
  "django-admin": {
    command: python("django_admin.py"),
    ready: "/admin/login/",
    typed: {
      PASSWORD: "plum & otter <7> sail=far",
      MISTYPED: "plum & otter <7> sale",
      NEW_PASSWORD: 'Grüße/"aus"+Köln%42',
    },
    async visit(visitor, { PASSWORD, MISTYPED, NEW_PASSWORD }) {
      await visitor.open("/admin/");
      await visitor.submit({ username: "ada", password: MISTYPED }, "Log in");
      await visitor.submit({ username: "ada", password: PASSWORD }, "Log in");
      await visitor.click("Change password");
      const passwords = { old_password: PASSWORD, new_password1: NEW_PASSWORD, new_password2: NEW_PASSWORD };
      await visitor.submit(passwords, "Change my password");
      await visitor.sees("Your password was changed");
      await visitor.click("Log out");
      await visitor.sees("Log in again");
    },
  },

  "flask-login": {
    command: python("flask_wtf_login.py"),
    ready: "/login",
    typed: { PASSWORD: "drei grüne Äpfel im Schnee", MISTYPED: "zwei rote Birnen" },
    async visit(visitor, { PASSWORD, MISTYPED }) {
      await visitor.open("/");
      await visitor.submit({ benutzer: "ada", losung: MISTYPED }, "Anmelden");
      await visitor.submit({ benutzer: "ada", losung: PASSWORD }, "Anmelden");
      await visitor.sees("Notiz von ada");
      await visitor.click("Abmelden");
      await visitor.sees("Losung");
    },
  },

  fastapi: {
    command: python("fastapi_password.py"),
    ready: "/",
    typed: { PASSWORD: "w1nter;Moth\\lamp", CLIENT_SECRET: "kettle-drum-orchard" },
    async visit(visitor, { PASSWORD, CLIENT_SECRET }) {
      await visitor.open("/");
      const fields = { username: "ada", password: PASSWORD, client_id: "console", client_secret: CLIENT_SECRET };
      await visitor.submit(fields, "Sign in");
      await visitor.sees("Hello ada");
      await visitor.click("Sign out");
      await visitor.sees("Signed out");
    },
  },

  "jupyter-server": {
    command: (port) => [
      "jupyter-server",
      "--allow-root",
      "--ip=127.0.0.1",
      `--port=${port}`,
      "--ServerApp.port_retries=0",
    ],
    ready: "/api",
    typed: { JUPYTER_TOKEN: "5f0c1be7a94d4c2f8e3b6a71d09c5e48b2a7f6031c9d8e4a" },
    async visit(visitor, { JUPYTER_TOKEN }) {
      await visitor.open("/login");
      await visitor.submit({ password: JUPYTER_TOKEN }, "Log in");
      const statuses = await visitor.run(async (token) => {
        const xsrf = document.cookie.match(/_xsrf=([^;]+)/)[1];
        const responses = [
          await fetch("/api/me"),
          await fetch("/api/contents", { method: "POST", headers: { "X-XSRFToken": xsrf }, body: '{"type":"file"}' }),
          await fetch(`/files/untitled?_xsrf=${encodeURIComponent(xsrf)}`),
          await fetch("/api/status", { headers: { Authorization: `token ${token}` } }),
          await fetch(`/api/kernels?token=${token}`),
        ];
        return responses.map((response) => response.status);
      }, JUPYTER_TOKEN);
      assert.deepEqual(statuses, [200, 201, 200, 200, 200]);
      await visitor.open("/logout");
      await visitor.sees("Successfully logged out");
    },
  },

  passport: {
    command: node("passport.mjs"),
    ready: "/login",
    typed: { PASSWORD: "marmalade skies" },
    async visit(visitor, { PASSWORD }) {
      await visitor.open("/");
      await visitor.submit({ u: "ada", p: PASSWORD }, "Sign in");
      await visitor.sees("Hello ada");
      await visitor.click("Devices");
      await visitor.click("Sign out");
      await visitor.sees("Password");
    },
  },

  authjs: {
    command: node("authjs.mjs"),
    ready: "/",
    typed: { PASSWORD: "Tr0mbone?'n'#fog" },
    async visit(visitor, { PASSWORD }) {
      await visitor.open("/auth/signin");
      await visitor.submit({ email: "ada@example.com", password: PASSWORD }, "Sign in with Credentials");
      await visitor.open("/auth/session");
      await visitor.sees("ada@example.com");
      await visitor.open("/auth/csrf");
      await visitor.open("/auth/signout");
      await visitor.click("Sign out");
      await visitor.open("/auth/session");
      await visitor.sees("null");
    },
  },

  "feathers-rest": {
    command: node("feathers.mjs"),
    ready: "/",
    typed: { PASSWORD: 'quiet "harbour" \\ 1987' },
    async visit(visitor, { PASSWORD }) {
      await visitor.open("/");
      await visitor.run(async (password) => {
        const headers = { "Content-Type": "application/json" };
        async function call(method, path, body) {
          const response = await fetch(path, { method, headers, body: JSON.stringify(body) });
          if (!response.ok) throw new Error(`${path}: ${response.status}`);
          return response.json();
        }
        const session = await call("POST", "/authentication", {
          strategy: "local",
          email: "ada@example.com",
          password,
        });
        localStorage["feathers-jwt"] = session.accessToken;
        headers.Authorization = `Bearer ${session.accessToken}`;
        await call("POST", "/notes", { text: "Buy tea" });
        await call("GET", "/notes");
        await call("DELETE", `/authentication/${session.accessToken}`);
      }, PASSWORD);
    },
  },

  "feathers-socket": {
    command: node("feathers.mjs"),
    ready: "/",
    typed: { PASSWORD: "lantern under the pier" },
    async visit(visitor, { PASSWORD }) {
      await visitor.open("/");
      await visitor.run(async (password) => {
        // Socket.IO starts by polling. So the first sign-in is in a POST, and the second in a WebSocket.
        for (const transport of ["polling", "websocket"]) {
          const socket = window.io({ transports: [transport], forceNew: true });
          const call = (...parts) =>
            new Promise((resolve, reject) =>
              socket.emit(...parts, (error, result) => (error ? reject(error) : resolve(result))),
            );
          const session = await call("create", "authentication", {
            strategy: "local",
            email: "ada@example.com",
            password,
          });
          localStorage[`feathers-jwt by ${transport}`] = session.accessToken;
          // Whoever has this id can poll as the user.
          if (transport === "polling") localStorage["engine.io sid"] = socket.io.engine.id;
          await call("create", "notes", { text: "Buy tea" });
          await call("remove", "authentication", null);
          socket.close();
        }
      }, PASSWORD);
    },
  },

  "oidc-server": {
    command: node("oidc.mjs"),
    ready: "/bye",
    typed: { PASSWORD: "velvet-Anchor 309", CLIENT_SECRET: "only on the back channel" },
    async visit(visitor, { PASSWORD }) {
      await visitor.open("/login");
      await signInAtProvider(visitor, PASSWORD);
      await signOutAtProvider(visitor);
    },
  },

  "oidc-page": {
    command: node("oidc.mjs"),
    ready: "/bye",
    typed: { PASSWORD: "copper+Finch/88", CLIENT_SECRET: "Zq8~vT1.mK4_xR7-bN2+hW5/yD9" },
    async visit(visitor, { PASSWORD, CLIENT_SECRET }) {
      await visitor.open("/page");
      await visitor.page.getByLabel("Client secret").fill(CLIENT_SECRET);
      await visitor.click("Sign in");
      await signInAtProvider(visitor, PASSWORD);
      await signOutAtProvider(visitor);
    },
  },
};
