// Other programs in front of the shop, for the protocols that Node lacks.

import fs from "node:fs";
import { python } from "../programs.mjs";
import { serveBehindGateway } from "./http.mjs";

/** HTTP/3, from aioquic. */
export async function serveAioquic(rig, ...flags) {
  const { certFile, keyFile } = rig.certificate;
  const shop = await serveBehindGateway(rig);
  await rig.start(python("servers/h3_gateway.py", shop, certFile, keyFile, ...flags), "ready");
}

/** HTTP/3 from quic-go on port 443, and the upgrade to h2c on port 80. */
export async function serveCaddy(rig) {
  const { certFile, keyFile } = rig.certificate;
  const shop = await serveBehindGateway(rig);
  const proxy = `reverse_proxy unix/${shop} {
    header_up X-Forwarded-Version {http.request.proto}
    header_up -Connection
    header_up -Upgrade
  }`;
  const configuration = `{
    admin off
    auto_https off
    servers {
      protocols h1 h2 h2c h3
    }
  }
  https://shop.test {
    tls ${certFile} ${keyFile}
    ${proxy}
  }
  http://shop.test {
    ${proxy}
  }`;
  fs.writeFileSync(rig.path("Caddyfile"), configuration);
  const command = ["caddy", "run", "--adapter", "caddyfile", "--config", rig.path("Caddyfile")];
  await rig.start(command, "serving initial configuration");
}
