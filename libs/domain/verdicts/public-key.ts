import { createHash, createPublicKey, type KeyObject } from "node:crypto";
import { Refusal } from "../../contracts/refusal.js";

/** A server's signing key, for one repository. The key names the repository, so a fork can check trailers too. */
export interface PublicKey {
  /** `owner/name`, in lower case. */
  readonly repository: string;
  /** The key's id, in hex. Each trailer's token starts with it. */
  readonly id: string;
  readonly key: KeyObject;
  /** The key as it is written in muster.yaml. */
  readonly text: string;
}

export const KEY_ID_BYTES = 4;
export const PUBLIC_KEY = /^([^\s:/]+\/[^\s:/]+):ed25519:([\w-]{43})$/;
export const PUBLIC_KEY_HINT = "copy the whole line that `muster gate key` prints";

export function readPublicKey(written: string): PublicKey {
  const [, repository, x] = PUBLIC_KEY.exec(written.trim()) ?? [];
  // The input stays out of the message, because it may be a private key.
  if (!repository || !x) throw new Refusal("invalid_argument", `That is not a public key: ${PUBLIC_KEY_HINT}.`);
  return publicKeyFor(repository, createPublicKey({ format: "jwk", key: { kty: "OKP", crv: "Ed25519", x } }));
}

export function publicKeyFor(fullName: string, key: KeyObject): PublicKey {
  const repository = fullName.toLowerCase();
  const text = `${repository}:ed25519:${key.export({ format: "jwk" }).x}`;
  return { repository, key, text, id: createHash("sha256").update(text).digest().toString("hex", 0, KEY_ID_BYTES) };
}
