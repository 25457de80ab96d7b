// Finds and starts the browsers that are installed on this machine.

import { spawnSync } from "node:child_process";

import { chromium } from "playwright-core";

import { fillByEditing, launchFirefox } from "./firefox.mjs";

/** The path of the first of these programs that is on `PATH`. */
function findProgram(...names) {
  for (const name of names) {
    const { status, stdout } = spawnSync("sh", ["-c", `command -v ${name}`], { encoding: "utf8" });
    if (status === 0) return stdout.trim();
  }
  throw new Error(`install ${names.join(" or ")}, and put it on PATH`);
}

/** Starts the `chromium` that is on `PATH`, with Playwright's `options` for a launch. */
export function launchChromium(options = {}) {
  return chromium.launch({ executablePath: findProgram("chromium"), ...options });
}

function allowClipboard(context) {
  return context.grantPermissions(["clipboard-read", "clipboard-write"]);
}

/**
 * Starts the browser that `AFTERWIRE_BROWSER` names, or else Chromium.
 *
 * Returns the `browser`, and `prepareContext`, which each new context of it is given to.
 */
export async function launchChosenBrowser() {
  const name = process.env.AFTERWIRE_BROWSER ?? "chromium";
  switch (name) {
    case "chromium":
      return { browser: await launchChromium(), prepareContext: allowClipboard };
    case "firefox":
      return { browser: await launchFirefox(findProgram("firefox-esr", "firefox")), prepareContext: fillByEditing };
    default:
      throw new Error(`AFTERWIRE_BROWSER is "${name}": set it to chromium or firefox`);
  }
}
