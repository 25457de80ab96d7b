// Starts a stock Firefox under Playwright, which drives it by WebDriver BiDi, and fills the gaps between the two.
//
// No public API reaches the BiDi session, so a new version of Playwright may need a change here.
// `support.test.mjs` shows whether it does.

import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";

import { firefox } from "playwright-core";

/** Playwright's own preferences already turn off updates, safe browsing and health reports. */
const PREFERENCES = {
  // Firefox calls none of its maker's services. If it tried, it could resolve no name.
  "app.normandy.enabled": false,
  "browser.region.network.url": "",
  "dom.push.connection.enabled": false,
  "network.captive-portal-service.enabled": false,
  "network.dns.disabled": true,
  "network.proxy.type": 0,
  "services.settings.server": "data:,#remote-settings-dummy/v1",
  "toolkit.telemetry.server": "",
  "toolkit.telemetry.unified": false,
  // Firefox has no permission for the clipboard. This lets a page read it without a prompt.
  "dom.events.testing.asyncClipboard": true,
};

/** Makes Firefox abort rather than connect beyond this machine. Only then does it heed `services.settings.server`. */
const ENVIRONMENT = { MOZ_DISABLE_NONLOCAL_CONNECTIONS: "1" };

const COLOR_SCHEME_PREFERENCE = "layout.css.prefers-color-scheme.content-override";
const COLOR_SCHEME_VALUES = { dark: 0, light: 1 };

/** Starts the Firefox at `executablePath`, and returns Playwright's browser. */
export async function launchFirefox(executablePath) {
  const browser = await firefox.launch({
    channel: "moz-firefox",
    executablePath,
    // Lets `setPreference` run a script in the browser's own window.
    args: ["--remote-allow-system-access"],
    env: { ...process.env, ...ENVIRONMENT },
    firefoxUserPrefs: PREFERENCES,
  });
  try {
    const driver = browser._connection.toImpl(browser);
    emulateColorSchemeByPreference(driver);
    identifyDownloads(driver);
  } catch (error) {
    await browser.close();
    throw error;
  }
  return browser;
}

/**
 * Makes `fill` edit a field as typing does. Playwright's own function for BiDi only sets the value, so that no `change`
 * follows, and it appends to a field for a number.
 */
export function fillByEditing(context) {
  return context.addInitScript(() => {
    function insertText(text) {
      document.execCommand("insertText", false, text);
    }
    // The empty setter keeps Playwright from putting its own back.
    Object.defineProperty(globalThis, "__pw_bidiInsertText", { get: () => insertText, set() {} });
  });
}

/**
 * Playwright sets the colour scheme of every new context with a command that Firefox 153 does not know, and fails.
 * This answers that command by setting a preference. So all open pages have the scheme that was asked for last.
 */
function emulateColorSchemeByPreference(driver) {
  // Each page has a session too, which `page.emulateMedia` uses.
  const sessions = Object.getPrototypeOf(driver._browserSession);
  const send = sessions.send;
  sessions.send = function (method, parameters) {
    if (method !== "emulation.setMediaFeaturesOverride") return send.call(this, method, parameters);
    const scheme = parameters.features["prefers-color-scheme"] ?? "light";
    return setPreference(this.connection.browserSession, COLOR_SCHEME_PREFERENCE, COLOR_SCHEME_VALUES[scheme]);
  };
}

/** Changes a preference that holds a number, in a Firefox that is running. */
async function setPreference(session, name, value) {
  const { contexts } = await session.send("browsingContext.getTree", { "moz:scope": "chrome", maxDepth: 0 });
  const { exceptionDetails } = await session.send("script.evaluate", {
    expression: `Services.prefs.setIntPref("${name}", ${value})`,
    target: { context: contexts[0].context },
    awaitPromise: false,
  });
  if (exceptionDetails) throw new Error(`${name} was not set: ${exceptionDetails.text}`);
}

/**
 * Firefox 153 gives the download of a blob no id, and Playwright ignores one without. This gives each an id.
 * It also moves the file to that id, as Chromium does, so that a second `a.har` is not named `a(1).har`.
 */
function identifyDownloads(driver) {
  const idsByUrl = new Map();
  const transport = driver._connection._transport;
  const receive = transport.onmessage;
  transport.onmessage = (message) => {
    const { method, params } = message;
    if (method === "browsingContext.downloadWillBegin") {
      params.download = randomUUID();
      idsByUrl.set(params.url, params.download);
    } else if (method === "browsingContext.downloadEnd") {
      params.download = idsByUrl.get(params.url);
      if (params.filepath) fs.renameSync(params.filepath, path.join(path.dirname(params.filepath), params.download));
    }
    receive(message);
  };

  // Without its fifth argument, a file's name, Playwright looks for the file under the id.
  const downloadCreated = driver.downloadCreated.bind(driver);
  driver.downloadCreated = (page, id, url, suggestedName) => downloadCreated(page, id, url, suggestedName);
}
