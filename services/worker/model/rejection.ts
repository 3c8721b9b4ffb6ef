import { isDeepStrictEqual } from "node:util";
import { type Rejection, rejectionText } from "./feedback-prompt.js";
import { failed, needsPerson, type RunResult } from "./run-result.js";

/** How often the agent may fix each kind of rejection in one attempt. A gate's limit on rounds is usually lower. */
const MAX_REJECTIONS: Readonly<Record<Rejection["kind"], number>> = {
  check: 3,
  conflict: 5,
  intent: 2,
  secret: 2,
  protected: 1,
  news: Number.POSITIVE_INFINITY,
  folder: 4,
  findings: 12,
};

/** Returns the run's result if this rejection ends the attempt, or undefined if the agent gets another turn. */
export function resultAfterRejection(rejection: Rejection, before: readonly Rejection[]): RunResult | undefined {
  // The agent cannot fix a change that has used up its review rounds, or that lacks an independent reviewer.
  if (rejection.kind === "findings" && rejection.gates.some(({ state, reason }) => state === "blocked" && reason))
    return { ...needsPerson(rejectionText(rejection)), stuck_on: "review" };
  const isRepeat = rejection.kind === "folder" && isDeepStrictEqual(rejection, before.at(-1));
  if (isRepeat) return failedOn(rejection, "The agent was told, and did not fix it.");
  const count = before.filter(({ kind }) => kind === rejection.kind).length;
  return count >= MAX_REJECTIONS[rejection.kind] ? failedOn(rejection) : undefined;
}

export function failedOn(rejection: Rejection, remark?: string): RunResult {
  const result = failed([rejectionText(rejection), remark].filter(Boolean).join("\n"));
  return rejection.kind === "findings" ? { ...result, stuck_on: "review" } : result;
}
