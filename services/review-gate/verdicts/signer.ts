import { createPublicKey } from "node:crypto";
import { GateResult, type Verdict } from "../../../libs/contracts/index.js";
import { type PublicKey, publicKeyFor } from "../../../libs/domain/verdicts/public-key.js";
import { writeTrailer } from "../../../libs/domain/verdicts/trailer.js";
import type { Submission } from "../rounds/submission.js";
import type { ReviewDatabase } from "../tables.js";
import { ensureKey, readKeys, type SigningKeys } from "./signing-keys.js";
import { type Outcome, stateOf } from "./verdict.js";

/** Turns verdicts into results. Ed25519 signs the same bytes alike every time, so no trailer needs storing. */
export class Signer {
  readonly #db: ReviewDatabase;
  #keys: SigningKeys;

  private constructor(db: ReviewDatabase, keys: SigningKeys) {
    this.#db = db;
    this.#keys = keys;
  }

  static async open(db: ReviewDatabase): Promise<Signer> {
    await ensureKey(db);
    return new Signer(db, await readKeys(db));
  }

  /** Comes first in each call, since another replica may have rotated the key. */
  async refresh(): Promise<void> {
    this.#keys = await readKeys(this.#db);
  }

  publicKey(repository: string): PublicKey {
    return publicKeyFor(repository, createPublicKey(this.#keys.present));
  }

  nextPublicKey(repository: string): PublicKey | undefined {
    return this.#keys.next && publicKeyFor(repository, createPublicKey(this.#keys.next));
  }

  resultOf(
    { repository, gate, digest, files }: Submission,
    { verdict, reason = "", stuck = false }: Outcome,
  ): GateResult {
    if (verdict) return { ...this.present(repository, verdict), reason, stuck };
    const { name, advisory } = gate;
    const state = advisory || files.length === 0 ? "skipped" : "blocked";
    return GateResult.fromPartial({ gate: name, state, advisory, digest, reason, stuck });
  }

  present(repository: string, verdict: Verdict): GateResult {
    const { findings } = verdict;
    const count = (grade: string): number => findings.filter((finding) => finding.grade === grade).length;
    const counts = { major: count("MAJOR"), moderate: count("MODERATE"), minor: count("MINOR") };
    const waived = findings.filter(({ waived_by }) => waived_by).length;
    const unreviewedFix = verdict.unreviewed_fix !== undefined;
    const state = stateOf(verdict);
    const statement = { ...verdict, ...counts, waived, unreviewedFix };
    const trailer =
      state === "passed" ? writeTrailer(statement, verdict, this.publicKey(repository), this.#keys.present) : "";
    return GateResult.fromPartial({ ...verdict, ...counts, state, trailer, unreviewed_fix: unreviewedFix });
  }
}
