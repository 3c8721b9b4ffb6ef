import type { CriterionAnswer } from "../../contracts/index.js";

export type Answer = "met" | "not_met" | "not_shown";

/** Formats a reviewer's answer on one line, such as `2. not met: Rejects an expired coupon (cart.ts:40 No date is read)`. */
export function criterionText({ number, criterion, answer, path, line, evidence }: CriterionAnswer): string {
  const details = [line > 0 ? `${path}:${line}` : path, evidence].filter(Boolean).join(" ");
  return `${number}. ${answer.replace("_", " ")}: ${criterion}${details && ` (${details})`}`.replace(/\s+/g, " ");
}
