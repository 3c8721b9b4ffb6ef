import { createPrivateKey, createPublicKey, generateKeyPairSync, type KeyObject } from "node:crypto";
import type { PublicKey } from "../../../libs/domain/verdicts/public-key.js";
import { invalid } from "../gate.js";
import type { ReviewDatabase } from "../tables.js";

const PKCS8 = { format: "der", type: "pkcs8" } as const;

export interface SigningKeys {
  readonly present: KeyObject;
  readonly next: KeyObject | undefined;
}

const newKey = (): Buffer => generateKeyPairSync("ed25519").privateKey.export(PKCS8);
const secretOf = (key: Buffer): KeyObject => createPrivateKey({ key, ...PKCS8 });

/** Replicas that start together each offer a key, and all take the one that was stored. */
export async function ensureKey(db: ReviewDatabase): Promise<void> {
  await db
    .insertInto("signing_key")
    .values({ id: 1, private_key: newKey() })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

export async function readKeys(db: ReviewDatabase): Promise<SigningKeys> {
  const { private_key, next_private_key } = await db
    .selectFrom("signing_key")
    .select(["private_key", "next_private_key"])
    .executeTakeFirstOrThrow();
  return { present: secretOf(private_key), next: next_private_key ? secretOf(next_private_key) : undefined };
}

export async function prepareKey(db: ReviewDatabase): Promise<void> {
  await db
    .updateTable("signing_key")
    .set({ next_private_key: newKey() })
    .where("next_private_key", "is", null)
    .execute();
}

/** The caller names the key, so that a retry cannot move on to one that no repository lists. */
export async function rotateKey(db: ReviewDatabase, { key }: PublicKey): Promise<void> {
  const { present, next } = await readKeys(db);
  if (createPublicKey(present).equals(key)) return;
  if (!next || !createPublicKey(next).equals(key)) {
    throw invalid("key", "That is not the server's next key: give the line that `muster gate rotate` prints.");
  }
  const private_key = next.export(PKCS8);
  await db
    .updateTable("signing_key")
    .set({ private_key, next_private_key: null })
    .where("next_private_key", "=", private_key)
    .execute();
}
