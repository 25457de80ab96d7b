// Captures of Chromium's visits.

import { FORCE_QUIC, withChromium } from "../clients/chromium.mjs";
import { chat, shop, shopAndChat, signIn } from "../clients/visit.mjs";
import { captureLossyLink, FAR_ADDRESS } from "../network.mjs";
import { serveAioquic, serveCaddy } from "../servers/gateways.mjs";
import { serveHttp1, serveTls } from "../servers/http.mjs";

const PLAIN = "http://shop.test";
const SECURE = "https://shop.test";

/** A NetLog and a HAR of the visit, beside its capture. */
const ALL_RECORDS = { netLog: "Everything", har: true };

export const CHROMIUM_CASES = {
  async "chromium-h1"(rig) {
    await serveHttp1(rig);
    await rig.tcpdump();
    await withChromium(rig, ALL_RECORDS, (page) => shopAndChat(page, PLAIN));
  },

  async "chromium-h2"(rig) {
    await serveTls(rig);
    await rig.dumpcap();
    await withChromium(rig, ALL_RECORDS, (page) => shopAndChat(page, SECURE));
  },

  async "chromium-h3"(rig) {
    await serveAioquic(rig);
    await rig.dumpcap();
    await withChromium(rig, { ...ALL_RECORDS, flags: FORCE_QUIC }, (page) => shop(page, SECURE));
  },

  async "h2-websocket"(rig) {
    await serveTls(rig, { settings: { enableConnectProtocol: true } });
    await rig.tcpdump();
    await withChromium(rig, {}, async (page) => {
      await signIn(page, SECURE);
      await chat(page);
    });
  },

  async "h3-caddy"(rig) {
    await serveCaddy(rig);
    await rig.tcpdump();
    await withChromium(rig, { flags: FORCE_QUIC }, (page) => shop(page, SECURE));
  },

  async "h3-retry-chromium"(rig) {
    await serveAioquic(rig, "--retry");
    await rig.tcpdump();
    await withChromium(rig, { flags: FORCE_QUIC }, (page) => signIn(page, SECURE));
  },

  async "lossy-h1"(rig) {
    await serveHttp1(rig);
    await captureLossyLink(rig, 80);
    await withChromium(rig, { address: FAR_ADDRESS }, (page) => shopAndChat(page, PLAIN));
  },

  async "lossy-h2"(rig) {
    await serveTls(rig);
    await captureLossyLink(rig, 443);
    await withChromium(rig, { address: FAR_ADDRESS }, (page) => shopAndChat(page, SECURE));
  },

  async "lossy-h3"(rig) {
    await serveAioquic(rig);
    await captureLossyLink(rig, 443);
    await withChromium(rig, { address: FAR_ADDRESS, flags: FORCE_QUIC }, (page) => shop(page, SECURE));
  },
};
