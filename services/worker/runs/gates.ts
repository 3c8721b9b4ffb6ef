import { joinOutcomes, locationOf, type Review, type ReviewOutcome } from "../../../libs/checkout/review/outcome.js";
import type { Gate } from "../../../libs/checkout/review/policy.js";
import { runReview } from "../../../libs/checkout/review/run-review.js";
import { submitFix } from "../../../libs/checkout/review/submit-fix.js";
import type { ReviewTarget } from "../../../libs/checkout/review/target.js";
import { Refusal } from "../../../libs/contracts/refusal.js";
import { verdictLine } from "../model/verdict-text.js";
import type { ActiveRun } from "./active-run.js";

export interface Submission {
  readonly target: ReviewTarget;
  /** The change's name for the gates. */
  readonly change: string;
  readonly intent: string;
  /** True if the change fixes MODERATE findings, which may pass without another review round. */
  readonly isFix: boolean;
}

/** Runs the gates on a change, and reports their findings. Each reviewer has its own conversation. */
export async function runGates(run: ActiveRun, submission: Submission): Promise<ReviewOutcome> {
  const { target, change, intent, isFix } = submission;
  if (target.policy.gates.length > 0) await run.startStep("review");
  const outcomes: ReviewOutcome[] = [];
  for (const independent of [false, true]) {
    const review: Review = {
      client: run.retrying((independent && run.context.reviewClient) || run.context.client),
      repository: run.context.repository,
      target,
      gates: target.policy.gates.filter(({ definition }) => definition.independent === independent),
      change: { name: change, author: run.context.account },
      signal: run.signal,
    };
    if (isFix) await submitFix(review).catch(ignoreRefusedFix);
    const onReply = ({ runnerName }: Gate): void => void run.workingRunners.add(runnerName);
    outcomes.push(
      await runReview(review, { intent, restate: true, onEvent: run.observe, onReply, sandboxes: run.sandboxes }),
    );
  }
  const outcome = joinOutcomes(outcomes.flatMap(({ gates }) => gates));
  const findings = outcome.gates.flatMap(({ gate, findings }) =>
    findings.map((finding) => ({
      gate,
      severity: finding.grade,
      text: run.context.mask([locationOf(finding), finding.text].filter(Boolean).join(" ")),
    })),
  );
  run.addToReport({ verdict: verdictLine(outcome), findings });
  if (target.policy.gates.length > 0) run.print(verdictLine(outcome));
  return outcome;
}

function ignoreRefusedFix(error: unknown): void {
  if (!(error instanceof Refusal) || !["fix_refused", "invalid_argument"].includes(error.reason)) throw error;
}
