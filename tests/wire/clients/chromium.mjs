// Opens Chromium on the rig's servers.

import { execFileSync } from "node:child_process";
import { chromium } from "playwright-core";
import { ENVIRONMENT } from "../programs.mjs";

export const FORCE_QUIC = ["--enable-quic", "--origin-to-force-quic-on=shop.test:443"];

/**
 * Calls `visit` with a page. `netLog` is a capture mode, `har` says whether to record one, and `address` is where the
 * host names lead. No name outside .test resolves, nor does unknown.test.
 */
export async function withChromium(rig, { netLog, har, address = "127.0.0.1", flags = [], proxy }, visit) {
  const args = [
    `--host-resolver-rules=MAP unknown.test ~NOTFOUND, MAP *.test ${address}, MAP * ~NOTFOUND`,
    `--ignore-certificate-errors-spki-list=${rig.certificate.publicKeyDigest}`,
    `--ssl-key-log-file=${rig.keys}`,
    ...flags,
  ];
  if (netLog) args.push(`--log-net-log=${rig.path("netlog.json")}`, `--net-log-capture-mode=${netLog}`);

  const context = await chromium.launchPersistentContext(rig.path("profile"), {
    executablePath: execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
    args,
    env: { ...ENVIRONMENT, HOME: rig.folder },
    recordHar: har ? { path: rig.path("har"), content: "embed" } : undefined,
    proxy,
  });
  try {
    await visit(context.pages()[0]);
  } finally {
    await context.close();
  }
}

/** Kills the page's browser, with no chance to close a file. */
export async function killBrowser(page) {
  const session = await page.context().browser().newBrowserCDPSession();
  const { processInfo } = await session.send("SystemInfo.getProcessInfo");
  const isNetworkService = ({ type }) => type.includes("NetworkService");
  const isBrowser = ({ type }) => type === "browser";
  const closed = page.context().waitForEvent("close");
  // The network service writes the NetLog. The other processes end with the browser.
  process.kill(processInfo.find(isNetworkService).id, "SIGKILL");
  process.kill(processInfo.find(isBrowser).id, "SIGKILL");
  await closed;
}
