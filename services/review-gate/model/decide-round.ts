import { invalidArgument } from "../../../libs/contracts/arguments.js";
import type { EventBody } from "../../../libs/contracts/event-body.js";
import { Verdict } from "../../../libs/contracts/index.js";
import { firstDifference } from "../../../libs/domain/verdicts/digest.js";
import { type Change, gateHistory } from "./change.js";
import { limitsOf } from "./gate.js";
import { intentRefused } from "./intent.js";
import { findingLine } from "./prompts/blocks.js";
import { isTrusted, type SubmissionState } from "./submission.js";
import { type GateOutcome, stateOf } from "./verdict.js";

/** The result of a request for a review: an answer at once, or the model that has to run next. */
type Step =
  | Readonly<{ kind: "settled"; outcome: GateOutcome; events: EventBody[] }>
  | Readonly<{ kind: "judge" | "review"; intent: string }>;

const FINDINGS_IN_SUMMARY = 5;

export function decideStep(current: SubmissionState, intent: string, restate: boolean): Step {
  const { gate, change, lastVerdict } = current;
  const outcome = outcomeOf(current);
  if (current.verdict || needsAnotherAccount(current)) return { kind: "settled", outcome, events: [] };
  const carried = carryAdvice(current);
  if (carried) return { kind: "settled", outcome: { verdict: carried }, events: [fixAccepted(carried)] };
  const history = gateHistory(change, gate.name);
  if (lastVerdict && history.failedRounds >= limitsOf(gate).maxRounds) {
    const verdict = { ...lastVerdict, change: current.changeName };
    const events = history.stuck ? [] : [reviewStuck(current.repository, current.author, verdict)];
    return { kind: "settled", outcome: { reason: stuckReason(lastVerdict), stuck: true }, events };
  }

  // An intent that was not judged stays with its gate's verdict, so that the other gates still have theirs judged.
  const kept = change?.intent || (gate.skip_intent_judge && lastVerdict?.intent);
  if (kept && (!restate || intent === kept)) return { kind: "review", intent: kept };
  if (intent === "") throw invalidArgument("intent", "The intent is empty: say in one line what the change does.");
  if (gate.skip_intent_judge) return { kind: "review", intent };
  const refused = change?.refusedIntents.find((known) => known.intent === intent);
  if (refused) throw intentRefused(refused.cause);
  return { kind: "judge", intent };
}

/** A job that a person has sent back gets all of its rounds again. */
export function decideRoundsAfterRetry(current: SubmissionState): EventBody[] {
  const { runsSinceRetry, lastVerdict, change, changeName, gate } = current;
  if (runsSinceRetry.length === 0 || !lastVerdict || runsSinceRetry.includes(lastVerdict.run_id)) return [];
  if (gateHistory(change, gate.name).failedRounds === 0) return [];
  const value = { change: changeName, gate: gate.name, reason: "A person sent its job back to the workers." };
  return [{ $case: "rounds_granted", value }];
}

/** Returns the outcome of a submission as it is, without running a review. */
export function outcomeOf(current: SubmissionState): GateOutcome {
  const { verdict, lastVerdict, author } = current;
  if (verdict && stateOf(verdict) === "passed") return { verdict };
  if (lastVerdict && gateHistory(current.change, current.gate.name).stuck) {
    return { verdict, reason: stuckReason(lastVerdict), stuck: true };
  }
  if (verdict) return { verdict };
  const reason = needsAnotherAccount(current)
    ? `This gate takes only an independent verdict: have another account with the role review run \`muster review --author ${author}\`.`
    : 'These exact bytes have no verdict: run `muster review --intent "what the change does"`.';
  return { reason };
}

export function finishRound(
  repository: string,
  change: Change | undefined,
  draft: Verdict,
  maxRounds: number,
): EventBody[] {
  const { rounds, failedRounds, stuck } = gateHistory(change, draft.gate);
  const verdict = { ...draft, round: rounds + 1 };
  const state = stateOf(verdict);
  const finished: EventBody = { $case: "round_finished", value: { verdict, state } };
  // MODERATE findings in the last round do not make a change stuck, because the author can still fix them.
  if (state !== "blocked" || stuck || failedRounds + 1 < maxRounds) return [finished];
  return [finished, reviewStuck(repository, change?.author ?? "", verdict)];
}

/** Returns a verdict on this submission that has no findings yet. */
export function draftVerdict(current: SubmissionState): Verdict {
  const { changeName: change, gate, digest, fingerprint, attestation, account, files, origin, task } = current;
  const subject = { change, gate: gate.name, advisory: gate.advisory, base: origin.base, tree: origin.tree, files };
  const againstIssue = task && {
    content_digest: current.contentDigest,
    acceptance: {
      issue_id: task.issueId,
      task_hash: task.hash,
      criteria: task.criteria.map((criterion, index) => ({ number: index + 1, criterion, gate: gate.name })),
    },
  };
  const run_id = current.runs[0] ?? "";
  return Verdict.fromPartial({ ...subject, ...againstIssue, digest, fingerprint, attestation, account, run_id });
}

/** Copies a verdict to a digest that its reviewer did not see. The copy is independent only if this caller is. */
export function carryOver(current: SubmissionState, reviewed: Verdict, lines: number): Verdict {
  const { reviewer, round, intent, findings, notes, acceptance } = reviewed;
  const unreviewed_fix = { reviewed_digest: reviewed.digest, lines };
  return { ...draftVerdict(current), reviewer, round, intent, findings, notes, acceptance, unreviewed_fix };
}

/** An advisory gate reviews a change once, and that verdict is copied to every later version. */
export function carryAdvice(current: SubmissionState): Verdict | undefined {
  return current.gate.advisory && current.lastVerdict && canBuildOn(current, current.lastVerdict)
    ? carryOver(current, current.lastVerdict, 0)
    : undefined;
}

export function fixAccepted(verdict: Verdict): EventBody {
  return { $case: "fix_accepted", value: { verdict } };
}

/** Whether an earlier verdict may be carried over or its conversation continued: it has the same gate and issue text. */
export function canBuildOn(current: SubmissionState, verdict: Verdict): boolean {
  const isSameGate = firstDifference(current.fingerprint, verdict.fingerprint) !== "definition";
  const isSameTask = verdict.digest === current.digest || verdict.acceptance?.task_hash === current.task?.hash;
  return isSameGate && isSameTask && isTrusted(current, verdict);
}

export function needsAnotherAccount({ gate, attestation }: SubmissionState): boolean {
  return gate.independent && attestation !== "independent";
}

function reviewStuck(repository: string, author: string, verdict: Verdict): EventBody {
  const { change, gate, digest, round: rounds } = verdict;
  const open = verdict.findings.filter(({ grade, waived_by }) => grade !== "MINOR" && !waived_by);
  const summary = [
    `"${verdict.intent}" has not passed the gate ${gate} after ${rounds} ${rounds === 1 ? "round" : "rounds"}.`,
    ...open.slice(0, FINDINGS_IN_SUMMARY).map((finding) => `${finding.number}. ${findingLine(finding)}`),
    ...(open.length > FINDINGS_IN_SUMMARY ? [`There are ${open.length - FINDINGS_IN_SUMMARY} more.`] : []),
    stuckReason(verdict),
  ].join("\n");
  return { $case: "review_stuck", value: { repository, change, gate, author, rounds, summary, digest } };
}

function stuckReason({ gate, digest }: Verdict): string {
  const rest = `--digest ${digest} --reason TEXT`;
  return `The change has used up its rounds: a maintainer can run \`muster gate waive ${gate} FINDING ${rest}\`, or allow more with \`muster gate retry ${rest}\`.`;
}
