import { createHash, createHmac, timingSafeEqual } from "node:crypto";

/** Compares in constant time, so that the response time reveals nothing about the secret. */
export function isSameSecret(given: string | undefined, expected: string): boolean {
  const digest = (value: string): Buffer => createHash("sha256").update(value).digest();
  return given !== undefined && timingSafeEqual(digest(given), digest(expected));
}

export function hexSignature(secret: string, body: Uint8Array): string {
  return createHmac("sha256", secret).update(body).digest("hex");
}

/** Returns `webhook-signature` as Standard Webhooks defines it. A secret that starts with `whsec_` is base64. */
export function standardSignature(secret: string, id: string, timestamp: string, body: Uint8Array | string): string {
  const key = secret.startsWith("whsec_") ? Buffer.from(secret.slice("whsec_".length), "base64") : secret;
  return `v1,${createHmac("sha256", key).update(`${id}.${timestamp}.`).update(body).digest("base64")}`;
}
