// Shapes the namespace's network.

import { python, run } from "./programs.mjs";

/** The rig's own servers, as reached over the lossy link. */
export const FAR_ADDRESS = "192.0.2.2";
const NEAR_ADDRESS = "192.0.2.1";
const DEVICE = "lossy";

/** With offloads "on", a capture has segments that are larger than the MTU. */
export async function setOffloads(state) {
  const features = ["tso", "gso", "gro", "tx-udp-segmentation"];
  await run(["ethtool", "--offload", "lo", ...features.flatMap((feature) => [feature, state])]);
}

/** Makes a link that loses, reorders and duplicates packets, and captures at the client's end of it. */
export async function captureLossyLink(rig, port) {
  await rig.start(python("lossy_link.py", DEVICE), "ready");
  await run(["ip", "address", "add", `${NEAR_ADDRESS}/24`, "dev", DEVICE]);
  await run(["ip", "link", "set", DEVICE, "up"]);
  const sent = `dst host ${FAR_ADDRESS} and dst port ${port}`;
  const received = `src host ${FAR_ADDRESS} and src port ${port}`;
  await rig.tcpdump(["-i", DEVICE, `(${sent}) or (${received})`]);
}
