// An HTTP proxy that asks for a password, and reaches only the rig's own servers.

import http from "node:http";
import net from "node:net";

export const PROXY = { server: "http://proxy.test:3128", username: "ada", password: "PLANTED-proxy-91d4c7e0b3a6" };

const AUTHORIZATION = `Basic ${btoa(`${PROXY.username}:${PROXY.password}`)}`;
const CHALLENGE = 'Basic realm="proxy"';

export function serveProxy(rig) {
  /** Whether the request lacks the password. A refusal is logged here, and a forwarded request by the shop. */
  function isRefused({ method, url, headers }) {
    if (headers["proxy-authorization"] === AUTHORIZATION) return false;
    rig.log({ method, url, version: "HTTP/1.1", status: 407 });
    return true;
  }

  function forward(request, response) {
    if (isRefused(request))
      return response.writeHead(407, { "proxy-authenticate": CHALLENGE, "content-length": 0 }).end();
    const { "proxy-authorization": _, ...headers } = request.headers;
    const onward = http.request(request.url, { hostname: "127.0.0.1", method: request.method, headers });
    onward.on("response", (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers)));
    request.pipe(onward);
  }

  function tunnel(request, client) {
    client.on("error", () => client.destroy());
    if (isRefused(request)) {
      const status = "HTTP/1.1 407 Proxy Authentication Required";
      return client.end(
        `${status}\r\nProxy-Authenticate: ${CHALLENGE}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n`,
      );
    }
    rig.log({ method: "CONNECT", url: request.url, version: "HTTP/1.1", status: 200 });
    const origin = net.connect(443, "127.0.0.1");
    origin.on("error", () => client.destroy());
    client.write("HTTP/1.1 200 Connection Established\r\n\r\n");
    client.pipe(origin).pipe(client);
  }

  return rig.listen(http.createServer(forward).on("connect", tunnel), { port: 3128 });
}
