// Clients that send the bytes they are given: a plain socket, and `openssl s_client`.

import { once } from "node:events";
import net from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { launch } from "../programs.mjs";
import { BEARER } from "../servers/shop.mjs";

/** The text of an HTTP/1.1 request. */
export function requestText(method, path, { body, headers = [] } = {}) {
  const lines = [`${method} ${path} HTTP/1.1`, "Host: shop.test", `Authorization: ${BEARER}`, ...headers];
  if (body) lines.push("Content-Type: application/json", `Content-Length: ${body.length}`);
  return `${lines.join("\r\n")}\r\n\r\n${body ?? ""}`;
}

/** Sends `text` in one write, after the server's `greeting` if it has one, and reads until the server closes. */
export async function sendOverTcp(port, text, { greeting = false } = {}) {
  const socket = net.connect(port, "127.0.0.1");
  if (greeting) await once(socket, "data");
  socket.write(text);
  await once(socket.resume(), "close");
}

/** Connects with s_client. Each step is what to type and what it then prints. */
export async function sClient(rig, options, steps) {
  const target = ["-connect", "127.0.0.1:443", "-servername", "shop.test", "-CAfile", rig.certificate.certFile];
  const client = launch(["openssl", "s_client", ...target, "-keylogfile", rig.keys, ...options]);
  for (const [typed, printed] of steps) {
    client.stdin.write(typed);
    await client.printed(printed);
  }
  // Time for a session ticket to arrive.
  await sleep(200);
  client.stdin.end();
  await client.ended;
}
