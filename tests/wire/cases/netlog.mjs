// NetLogs without a capture: the other modes, a killed browser, errors and a proxy.

import { killBrowser, withChromium } from "../clients/chromium.mjs";
import { call, editBooks, shopAndChat, signIn } from "../clients/visit.mjs";
import { FAULTY, serveFaults } from "../servers/faulty.mjs";
import { serveHttp1, serveTls } from "../servers/http.mjs";
import { PROXY, serveProxy } from "../servers/proxy.mjs";

const PLAIN = "http://shop.test";
const SECURE = "https://shop.test";

function visitInMode(netLog) {
  return async (rig) => {
    await serveTls(rig);
    await withChromium(rig, { netLog }, (page) => shopAndChat(page, SECURE));
  };
}

export const NETLOG_CASES = {
  "netlog-default": visitInMode("Default"),
  "netlog-sensitive": visitInMode("IncludeSensitive"),
  "netlog-redacted": visitInMode("HeavilyRedacted"),

  async "netlog-killed"(rig) {
    await serveTls(rig);
    await withChromium(rig, { netLog: "Everything" }, async (page) => {
      await signIn(page, SECURE);
      await editBooks(page);
      await killBrowser(page);
    });
  },

  async "netlog-errors"(rig) {
    await serveHttp1(rig);
    await serveFaults(rig);
    await withChromium(rig, { netLog: "Everything" }, async (page) => {
      await page.goto(PLAIN);
      for (const url of Object.values(FAULTY)) {
        const failure = page.waitForEvent("requestfailed");
        await call(page, "GET", url, { mode: "no-cors" }).catch(() => {});
        rig.failed.push({ url, error: (await failure).failure().errorText.replace("net::", "") });
      }
      // The second of the first pair comes from the cache. That of the other does too, after a 304.
      for (const path of ["/api/hours", "/api/hours", "/api/catalog", "/api/catalog"]) await call(page, "GET", path);
    });
  },

  async "netlog-pool"(rig) {
    await serveHttp1(rig);
    await serveTls(rig);
    await withChromium(rig, { netLog: "Everything", flags: ["--enable-features=HappyEyeballsV3"] }, async (page) => {
      await signIn(page, SECURE);
      await signIn(page, PLAIN);
    });
  },

  async "netlog-preflight"(rig) {
    await serveHttp1(rig);
    await withChromium(rig, { netLog: "Everything" }, async (page) => {
      await page.goto(PLAIN);
      await call(page, "PUT", "http://other.test/api/books/1", { json: {} }).catch(() => {});
    });
  },

  async "netlog-proxy"(rig) {
    await serveHttp1(rig);
    await serveTls(rig);
    await serveProxy(rig);
    // Chromium's own requests are not for the proxy.
    const proxy = { ...PROXY, bypass: "*.com" };
    await withChromium(rig, { netLog: "Everything", proxy }, async (page) => {
      await signIn(page, SECURE);
      await signIn(page, PLAIN);
    });
  },
};
