import { joinOutcomes, locationOf, type Review, type ReviewOutcome } from "../../../libs/checkout/review/outcome.js";
import type { Gate } from "../../../libs/checkout/review/policy.js";
import { runReview } from "../../../libs/checkout/review/run-review.js";
import { submitFix } from "../../../libs/checkout/review/submit-fix.js";
import type { ReviewTarget } from "../../../libs/checkout/review/target.js";
import { Refusal } from "../../../libs/contracts/refusal.js";
import { runsSinceRetry } from "../model/history.js";
import type { Run } from "../model/run.js";
import { verdictLine } from "../model/verdict-text.js";
import type { ActiveRun } from "./active-run.js";

export interface Submission {
  readonly target: ReviewTarget;
  /** The change's name for the gates. */
  readonly change: string;
  readonly intent: string;
  /** True if the change fixes MODERATE findings, which may pass without another review round. */
  readonly isFix: boolean;
  /** The job's earlier runs. The verdicts from those of the worker's own account still count. */
  readonly earlier: readonly Run[];
}

/** Runs the gates on a change, and reports their findings. Each reviewer has its own conversation. */
export async function runGates(run: ActiveRun, submission: Submission): Promise<ReviewOutcome> {
  const { target, change, intent, isFix, earlier } = submission;
  const { account, mask } = run.context;
  const earlier_runs = earlier.flatMap((other) => (other.account === account ? other.id : []));
  const runs_since_retry = runsSinceRetry(run.work.run, earlier);
  if (target.policy.gates.length > 0) await run.startStep("review");
  const outcomes: ReviewOutcome[] = [];
  for (const independent of [false, true]) {
    const review: Review = {
      client: run.retrying((independent && run.context.reviewClient) || run.context.client),
      repository: run.context.repository,
      target,
      gates: target.policy.gates.filter(({ definition }) => definition.independent === independent),
      change: { name: change, author: account, issue_id: run.work.issue?.id },
      run: { lease: run.underLease.lease, earlier_runs, runs_since_retry },
      signal: run.signal,
    };
    if (isFix) await submitFix(review).catch(ignoreRefusedFix);
    const onReply = ({ runnerName, definition }: Gate): void => {
      run.workingRunners.add(runnerName);
      run.transcript.endText(definition.name);
    };
    outcomes.push(
      await runReview(review, { intent, restate: true, onEvent: run.observe, onReply, sandboxes: run.sandboxes }),
    );
  }
  const outcome = joinOutcomes(outcomes.flatMap(({ gates }) => gates));
  const findings = outcome.gates.flatMap(({ gate, findings }) =>
    findings.map((finding) => ({
      gate,
      severity: finding.grade,
      text: mask([locationOf(finding), finding.text].filter(Boolean).join(" ")),
    })),
  );
  const answered = outcome.gates.flatMap(({ acceptance }) => acceptance ?? []);
  const criteria = answered
    .flatMap(({ criteria }) => criteria)
    .map((answer) => ({ ...answer, evidence: mask(answer.evidence) }));
  run.addToReport({ verdict: verdictLine(outcome), findings, acceptance: answered[0] && { ...answered[0], criteria } });
  if (target.policy.gates.length > 0) run.print(verdictLine(outcome));
  return outcome;
}

function ignoreRefusedFix(error: unknown): void {
  if (!(error instanceof Refusal) || !["fix_refused", "invalid_argument"].includes(error.reason)) throw error;
}
