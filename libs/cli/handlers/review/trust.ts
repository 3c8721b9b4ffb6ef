import type { Trust } from "../../../checkout/review/verify.js";
import { parseRepository } from "../../../client/repository.js";
import { Refusal } from "../../../contracts/refusal.js";
import { readPublicKey } from "../../../domain/verdicts/public-key.js";
import type { Invocation } from "../../framework/invocation.js";

const TIMEOUT_MS = 3_000;

/**
 * A repository's key keeps the name that the repository was created with. If `trust` names the repository by a later
 * name, this returns it with the key's. Verifying needs no server, so it returns undefined if there is none.
 */
export async function trustAfterRename({ client }: Invocation, trust: Trust): Promise<Trust | undefined> {
  if (trust.repository === undefined) return undefined;
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  try {
    const named = parseRepository(trust.repository);
    const { key } = await client.call("ReviewGateService/GetPublicKey", named, { retries: false, signal });
    const { repository } = readPublicKey(key);
    return repository === trust.repository.toLowerCase() ? undefined : { ...trust, repository };
  } catch (error) {
    if (error instanceof Refusal || signal.aborted) return undefined;
    throw error;
  }
}
