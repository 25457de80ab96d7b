// Captures of aioquic's client, for the parts of QUIC that Chromium cannot be told to use.

import { python, run } from "../programs.mjs";
import { serveAioquic } from "../servers/gateways.mjs";
import { BEARER } from "../servers/shop.mjs";

function visit(mode, ...serverFlags) {
  return async (rig) => {
    await serveAioquic(rig, ...serverFlags);
    await rig.tcpdump();
    await run(python("clients/h3.py", rig.certificate.certFile, rig.keys, BEARER, mode));
  };
}

export const QUIC_CASES = {
  "h3-retry": visit("plain", "--retry"),
  "h3-early-data": visit("early-data"),
  "h3-key-update": visit("key-update"),
  "h3-chacha": visit("chacha"),
  "h3-v2": visit("v2"),
  "h3-v2-negotiated": visit("v2-negotiated"),
};
