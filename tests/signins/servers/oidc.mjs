// oidc-provider with its development pages, and two clients that use openid-client: one on a server, one in a page.
// The argument is the clients' port. The provider has the next one.

import { randomUUID } from "node:crypto";
import express from "express";
import session from "express-session";
import Provider from "oidc-provider";
import * as client from "openid-client";

const port = Number(process.argv[2]);
const site = `http://127.0.0.1:${port}`;
const issuer = `http://127.0.0.1:${port + 1}`;

/** Tells the recorder of a secret, through the log. */
function report(name, value) {
  console.log(`known\t${name}\t${value}`);
}

function registration(id, page) {
  return {
    client_id: id,
    client_secret: process.env.CLIENT_SECRET,
    grant_types: ["authorization_code", "refresh_token"],
    redirect_uris: [site + page],
    post_logout_redirect_uris: [`${site}/bye`],
  };
}

const provider = new Provider(issuer, {
  clients: [registration("server", "/callback"), registration("page", "/page")],
  cookies: { keys: [randomUUID()] },
  clientBasedCORS: () => true,
  features: { revocation: { enabled: true } },
  issueRefreshToken: () => true,
  rotateRefreshToken: true,
});
for (const kind of ["authorization_code", "access_token", "refresh_token"]) {
  provider.on(`${kind}.saved`, (token) => report(kind, token.jti));
}
await new Promise((resolve) => provider.listen(port + 1, "127.0.0.1", resolve));

const options = { execute: [client.allowInsecureRequests] };
const secret = client.ClientSecretBasic(process.env.CLIENT_SECRET);
const configuration = await client.discovery(new URL(issuer), "server", undefined, secret, options);

const app = express();
app.use(session({ secret: randomUUID(), resave: false, saveUninitialized: false }));
app.use("/modules", express.static(new URL("../node_modules", import.meta.url).pathname));

app.get("/login", async (request, response) => {
  const checks = { pkceCodeVerifier: client.randomPKCECodeVerifier(), expectedState: client.randomState() };
  request.session.checks = checks;
  report("state", checks.expectedState);
  const url = client.buildAuthorizationUrl(configuration, {
    redirect_uri: `${site}/callback`,
    response_mode: "form_post",
    scope: "openid",
    state: checks.expectedState,
    code_challenge: await client.calculatePKCECodeChallenge(checks.pkceCodeVerifier),
    code_challenge_method: "S256",
  });
  response.redirect(url.href);
});
app.post("/callback", express.text({ type: "*/*" }), async (request, response) => {
  const callback = new URL(`${site}/callback?${request.body}`);
  const tokens = await client.authorizationCodeGrant(configuration, callback, request.session.checks);
  report("id_token", tokens.id_token);
  Object.assign(request.session, { idToken: tokens.id_token, user: tokens.claims().sub });
  response.redirect("/account");
});
app.get("/account", (request, response) => {
  response.send(
    `<!doctype html><title>Account</title><h1>Hello ${request.session.user}</h1><a href="/logout">Sign out</a>`,
  );
});
app.get("/logout", (request, response) => {
  const parameters = { id_token_hint: request.session.idToken, post_logout_redirect_uri: `${site}/bye` };
  request.session.destroy(() => response.redirect(client.buildEndSessionUrl(configuration, parameters).href));
});
app.get("/bye", (_request, response) => response.send("<!doctype html><title>Bye</title><h1>Signed out</h1>"));

const imports = {
  "openid-client": "/modules/openid-client/build/index.js",
  oauth4webapi: "/modules/oauth4webapi/build/index.js",
  "jose/errors": "/modules/jose/dist/webapi/util/errors.js",
  "jose/jwe/compact/decrypt": "/modules/jose/dist/webapi/jwe/compact/decrypt.js",
};
// The client's secret is typed in, as in an API console.
app.get("/page", (_request, response) => {
  response.send(`<!doctype html><title>Console</title>
<label>Client secret <input id="field"></label> <button id="enter">Sign in</button> <button id="leave">Sign out</button>
<script type="importmap">${JSON.stringify({ imports })}</script>
<script type="module">
import * as client from "openid-client";
const store = sessionStorage;
const discover = () => client.discovery(new URL("${issuer}"), "page", undefined, client.ClientSecretBasic(store.client_secret), {
  execute: [client.allowInsecureRequests],
});
enter.onclick = async () => {
  Object.assign(store, { client_secret: field.value, verifier: client.randomPKCECodeVerifier(), state: client.randomState() });
  location = client.buildAuthorizationUrl(await discover(), {
    redirect_uri: "${site}/page", scope: "openid", state: store.state,
    code_challenge: await client.calculatePKCECodeChallenge(store.verifier), code_challenge_method: "S256",
  });
};
if (location.search) {
  const configuration = await discover();
  const checks = { pkceCodeVerifier: store.verifier, expectedState: store.state };
  const first = await client.authorizationCodeGrant(configuration, new URL(location), checks);
  const second = await client.refreshTokenGrant(configuration, first.refresh_token);
  Object.assign(store, { first_id_token: first.id_token, second_id_token: second.id_token });
  const user = await client.fetchUserInfo(configuration, second.access_token, first.claims().sub);
  document.body.append("Hello " + user.sub);
  leave.onclick = async () => {
    await client.tokenRevocation(configuration, second.refresh_token);
    location = client.buildEndSessionUrl(configuration, { id_token_hint: second.id_token, post_logout_redirect_uri: "${site}/bye" });
  };
}
</script>`);
});
app.listen(port, "127.0.0.1");
