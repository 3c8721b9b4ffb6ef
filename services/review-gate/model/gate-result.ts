import { createPublicKey, type KeyObject } from "node:crypto";
import { GateResult, type Verdict } from "../../../libs/contracts/index.js";
import type { GateState, Grade } from "../../../libs/domain/verdicts/gate-state.js";
import { type PublicKey, publicKeyFor } from "../../../libs/domain/verdicts/public-key.js";
import { foldTrailer, writeTrailer } from "../../../libs/domain/verdicts/trailer.js";
import type { Submission } from "./submission.js";
import { type GateOutcome, stateOf } from "./verdict.js";

const TASK_DIGITS = 16;

export function publicKeyOf(repository: string, privateKey: KeyObject): PublicKey {
  return publicKeyFor(repository, createPublicKey(privateKey));
}

export function resultOf(submission: Submission, { verdict, ...outcome }: GateOutcome, key: KeyObject): GateResult {
  const result = verdict ? signedResult(submission.signedAs, verdict, key) : resultWithoutVerdict(submission);
  return GateResult.fromPartial({ ...result, ...outcome });
}

export function resultWithoutVerdict({ gate: { name, advisory }, digest, files }: Submission): GateResult {
  const state: GateState = advisory || files.length === 0 ? "skipped" : "blocked";
  return GateResult.fromPartial({ gate: name, state, advisory, digest });
}

/** A passing result gets a trailer. Ed25519 signatures are deterministic, so trailers need not be stored. */
export function signedResult(repository: string, verdict: Verdict, key: KeyObject): GateResult {
  const { findings } = verdict;
  const count = (grade: Grade): number => findings.filter((finding) => finding.grade === grade).length;
  const counts = { major: count("MAJOR"), moderate: count("MODERATE"), minor: count("MINOR") };
  const waived = findings.filter(({ waived_by }) => waived_by).length;
  const unreviewedFix = verdict.unreviewed_fix !== undefined;
  const state = stateOf(verdict);
  const task = verdict.acceptance?.task_hash.slice(0, TASK_DIGITS);
  const statement = { ...verdict, ...counts, waived, unreviewedFix, task };
  // `gate verify` cannot read the issue. So the signature covers the content's digest, and the task as a statement.
  const binding = { fingerprint: verdict.fingerprint, digest: verdict.content_digest || verdict.digest };
  const trailer = state === "passed" ? writeTrailer(statement, binding, publicKeyOf(repository, key), key) : "";
  const folded_trailer = trailer && foldTrailer(trailer);
  return GateResult.fromPartial({
    ...verdict,
    ...counts,
    state,
    trailer,
    folded_trailer,
    unreviewed_fix: unreviewedFix,
  });
}
