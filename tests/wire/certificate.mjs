// Makes throw-away certificates.

import { execFileSync } from "node:child_process";
import { createHash, X509Certificate } from "node:crypto";
import fs from "node:fs";
import path from "node:path";

/** Writes a self-signed certificate for `host`, and its key, into `folder`. */
export function makeCertificate(folder, host) {
  const certFile = path.join(folder, `${host}.crt`);
  const keyFile = path.join(folder, `${host}.key`);
  const newKey = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", keyFile];
  const names = ["-subj", `/CN=${host}`, "-addext", `subjectAltName=DNS:${host}`];
  execFileSync("openssl", ["req", "-x509", "-days", "7", ...newKey, ...names, "-out", certFile], { stdio: "pipe" });

  const cert = fs.readFileSync(certFile);
  const key = fs.readFileSync(keyFile);
  const publicKey = new X509Certificate(cert).publicKey.export({ type: "spki", format: "der" });
  const publicKeyDigest = createHash("sha256").update(publicKey).digest("base64");
  return { certFile, keyFile, cert, key, publicKeyDigest };
}
