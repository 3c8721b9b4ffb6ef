import type { Finding, Verdict } from "../../../libs/contracts/index.js";
import type { ParsedReview } from "./replies/findings.js";

interface CommonProgress {
  readonly change: string;
  readonly intent: string;
  /** The model's conversation to continue. Empty to start a new one. */
  readonly session: string;
  /** Why the previous reply could not be read. Empty unless the model is being asked a second time. */
  readonly problem: string;
}

interface JudgeProgress extends CommonProgress {
  readonly kind: "judge";
}

interface ReviewProgress extends CommonProgress {
  readonly kind: "review";
  readonly draft: Verdict;
  readonly maxRounds: number;
  /** The length of each part of the diff. */
  readonly parts: readonly number[];
  /** The replies to the parts so far. They survive a failure, so that no part is reviewed twice. */
  readonly reviews: readonly ParsedReview[];
  /** The last round's waived findings about criteria of the same issue text. They stay waived. */
  readonly waivedCriteria?: readonly Finding[];
}

/** The progress of the model calls for one intent or one round. It is stored as JSON. */
export type TaskProgress = JudgeProgress | ReviewProgress;

/** A task's subject is its key. Callers with the same subject would ask the same question, so they take turns. */
export function reviewSubject({ digest, attestation }: Pick<Verdict, "digest" | "attestation">): string {
  return `review ${digest} ${attestation}`;
}

export function subjectOf(progress: TaskProgress): string {
  return progress.kind === "judge" ? `judge ${progress.change}` : reviewSubject(progress.draft);
}
