import { createPrivateKey, createPublicKey, generateKeyPairSync, type KeyObject } from "node:crypto";
import { invalidArgument } from "../../../libs/contracts/arguments.js";
import type { PublicKey } from "../../../libs/domain/verdicts/public-key.js";
import type { ReviewDatabase } from "./tables.js";

const PKCS8 = { format: "der", type: "pkcs8" } as const;

const newKey = (): Buffer => generateKeyPairSync("ed25519").privateKey.export(PKCS8);
const parseKey = (key: Buffer): KeyObject => createPrivateKey({ key, ...PKCS8 });

/** Creates the first key. Replicas that start together each try to insert one, and all use the one that is stored. */
export async function ensureKey(db: ReviewDatabase): Promise<void> {
  await db
    .insertInto("signing_key")
    .values({ id: 1, private_key: newKey() })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

/** The keys are read for every call, because another replica may have rotated them. */
export async function readKeys(db: ReviewDatabase): Promise<{ current: KeyObject; next: KeyObject | undefined }> {
  const { private_key, next_private_key } = await db
    .selectFrom("signing_key")
    .select(["private_key", "next_private_key"])
    .executeTakeFirstOrThrow();
  return { current: parseKey(private_key), next: next_private_key ? parseKey(next_private_key) : undefined };
}

export async function prepareKey(db: ReviewDatabase): Promise<void> {
  await db
    .updateTable("signing_key")
    .set({ next_private_key: newKey() })
    .where("next_private_key", "is", null)
    .execute();
}

/** Switches to the next key. The caller names that key, so a retry cannot switch to one that no repository lists. */
export async function rotateKey(db: ReviewDatabase, { key }: PublicKey): Promise<void> {
  const { current, next } = await readKeys(db);
  if (createPublicKey(current).equals(key)) return;
  if (!next || !createPublicKey(next).equals(key)) {
    throw invalidArgument("key", "That is not the server's next key: give the line that `muster gate rotate` prints.");
  }
  const private_key = next.export(PKCS8);
  await db
    .updateTable("signing_key")
    .set({ private_key, next_private_key: null })
    .where("next_private_key", "=", private_key)
    .execute();
}
