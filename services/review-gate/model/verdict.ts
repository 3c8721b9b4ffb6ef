import type { Verdict } from "../../../libs/contracts/index.js";
import type { Grade, ReviewedState } from "../../../libs/domain/verdicts/gate-state.js";

/** A gate's answer to a submission: a verdict, the reason why the review cannot continue, or both. */
export interface GateOutcome {
  readonly verdict?: Verdict | undefined;
  readonly reason?: string;
  readonly stuck?: boolean;
}

export function stateOf({ advisory, findings, unreviewed_fix }: Verdict): ReviewedState {
  const isOpen = (grade: Grade): boolean => findings.some((finding) => finding.grade === grade && !finding.waived_by);
  if (advisory) return "passed";
  if (isOpen("MAJOR")) return "blocked";
  return isOpen("MODERATE") && !unreviewed_fix ? "fixes_required" : "passed";
}

export function withWaivers(
  verdict: Verdict,
  numbers: readonly number[],
  waived_by: string,
  waiver_reason: string,
): Verdict {
  const findings = verdict.findings.map((finding) =>
    numbers.includes(finding.number) ? { ...finding, waived_by, waiver_reason } : finding,
  );
  return { ...verdict, findings };
}
