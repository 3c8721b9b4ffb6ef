import type { EventBody } from "../../../libs/contracts/event-body.js";
import { Verdict } from "../../../libs/contracts/index.js";
import { firstDifference } from "../../../libs/domain/verdicts/digest.js";
import { invalid, limitsOf } from "../gate.js";
import { findingLine } from "../prompts/blocks.js";
import { type Outcome, stateOf } from "../verdicts/verdict.js";
import { type Change, standingWith } from "./change.js";
import { intentRefused } from "./intent.js";
import type { Case } from "./submission.js";

/** What a request for a review comes to. */
export type Step =
  | Readonly<{ kind: "settled"; outcome: Outcome; events: EventBody[] }>
  | Readonly<{ kind: "judge" | "review"; intent: string }>;

const FINDINGS_IN_SUMMARY = 5;

export function decideStep(now: Case, intent: string, restate: boolean): Step {
  const { gate, change, lastVerdict } = now;
  const outcome = outcomeOf(now);
  if (now.verdict || needsAnotherAccount(now)) return { kind: "settled", outcome, events: [] };
  const carried = carryAdvice(now);
  if (carried) return { kind: "settled", outcome: { verdict: carried }, events: [fixAccepted(carried)] };
  const standing = standingWith(change, gate.name);
  if (lastVerdict && standing.failedRounds >= limitsOf(gate).maxRounds) {
    const events = standing.stuck
      ? []
      : [reviewStuck(now.repository, now.author, { ...lastVerdict, change: now.changeName })];
    return { kind: "settled", outcome: { reason: stuckReason(lastVerdict), stuck: true }, events };
  }

  if (change?.intent && (!restate || intent === change.intent)) return { kind: "review", intent: change.intent };
  if (intent === "") throw invalid("intent", "The intent is empty: say in one line what the change does.");
  const refused = change?.refusedIntents.find((known) => known.intent === intent);
  if (refused) throw intentRefused(refused.cause);
  return { kind: "judge", intent };
}

/** How a case stands if nothing more is done. */
export function outcomeOf(now: Case): Outcome {
  const { verdict, lastVerdict, author } = now;
  if (verdict && stateOf(verdict) === "passed") return { verdict };
  if (lastVerdict && standingWith(now.change, now.gate.name).stuck) {
    return { verdict, reason: stuckReason(lastVerdict), stuck: true };
  }
  if (verdict) return { verdict };
  if (needsAnotherAccount(now)) {
    return {
      reason: `This gate takes only an independent verdict: have another account with the role review run \`muster review --author ${author}\`.`,
    };
  }
  return { reason: 'These exact bytes have no verdict: run `muster review --intent "what the change does"`.' };
}

export function finishRound(
  repository: string,
  change: Change | undefined,
  draft: Verdict,
  maxRounds: number,
): EventBody[] {
  const { rounds, failedRounds, stuck } = standingWith(change, draft.gate);
  const verdict = { ...draft, round: rounds + 1 };
  const state = stateOf(verdict);
  const finished: EventBody = { $case: "round_finished", value: { verdict, state } };
  // MODERATE findings in the last round still leave the author a way out, which is to fix them.
  if (state !== "blocked" || stuck || failedRounds + 1 < maxRounds) return [finished];
  return [finished, reviewStuck(repository, change?.author ?? "", verdict)];
}

/** A verdict on this submission that says nothing yet. */
export function draftVerdict(now: Case): Verdict {
  const { changeName, gate, digest, fingerprint, attestation, account, files, origin } = now;
  const { base, tree } = origin;
  const { name, advisory } = gate;
  return Verdict.fromPartial({
    change: changeName,
    gate: name,
    advisory,
    digest,
    fingerprint,
    attestation,
    account,
    files,
    base,
    tree,
  });
}

/** Moves a verdict on to bytes that its reviewer did not see. It stays independent only if this caller is so too. */
export function carryOver(now: Case, reviewed: Verdict, lines: number): Verdict {
  const { reviewer, round, intent, findings, notes } = reviewed;
  const unreviewed_fix = { reviewed_digest: reviewed.digest, lines };
  return { ...draftVerdict(now), reviewer, round, intent, findings, notes, unreviewed_fix };
}

/** An advisory gate reviews a change once, and its advice stands for every later version. */
export function carryAdvice(now: Case): Verdict | undefined {
  return now.gate.advisory && now.lastVerdict && isSameGate(now, now.lastVerdict)
    ? carryOver(now, now.lastVerdict, 0)
    : undefined;
}

export function fixAccepted(verdict: Verdict): EventBody {
  return { $case: "fix_accepted", value: { verdict } };
}

export function isSameGate({ fingerprint }: Case, verdict: Verdict): boolean {
  return firstDifference(fingerprint, verdict.fingerprint) !== "definition";
}

export function needsAnotherAccount({ gate, attestation }: Case): boolean {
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
