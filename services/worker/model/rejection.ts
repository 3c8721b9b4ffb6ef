import { type Rejection, rejectionText } from "./feedback-prompt.js";
import { failed, needsPerson, type RunResult } from "./run-result.js";

/** How often each goes back to the agent in one attempt. A gate has its own limit on rounds, which is mostly lower. */
const MAX_REJECTIONS: Readonly<Record<Rejection["kind"], number>> = {
  check: 3,
  conflict: 5,
  intent: 2,
  secret: 2,
  findings: 12,
};

/** How an attempt ends at this rejection, after those `before`. Undefined if the agent gets another turn. */
export function resultAfterRejection(rejection: Rejection, before: readonly Rejection[]): RunResult | undefined {
  // No rework can help a change that has used up its rounds, or that lacks an independent reviewer.
  if (rejection.kind === "findings" && rejection.gates.some(({ state, reason }) => state === "blocked" && reason))
    return needsPerson(rejectionText(rejection));
  const count = before.filter(({ kind }) => kind === rejection.kind).length;
  return count >= MAX_REJECTIONS[rejection.kind] ? failed(rejectionText(rejection)) : undefined;
}
