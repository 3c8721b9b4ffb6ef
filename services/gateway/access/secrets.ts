import { createHash, randomBytes } from "node:crypto";

/** The prefix lets people and secret scanners recognize a token. */
const TOKEN_PREFIX = "mst_";

export interface NewToken {
  readonly id: string;
  readonly secret: string;
  readonly hash: Buffer;
}

export function newToken(secret = TOKEN_PREFIX + randomBytes(32).toString("hex")): NewToken {
  return { id: `tok_${newId()}`, secret, hash: hashToken(secret) };
}

/** Returns the secret of a link. Like a token, it is stored only as a hash. */
export function newCode(): string {
  return randomBytes(32).toString("base64url");
}

/** A token has 256 random bits, so a slow or salted hash would add nothing. */
export function hashToken(secret: string): Buffer {
  return createHash("sha256").update(secret).digest();
}

/** Returns a random id that is short, and valid in a NATS subject. */
export function newId(): string {
  return randomBytes(6).toString("hex");
}
