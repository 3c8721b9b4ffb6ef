import { isDeepStrictEqual } from "node:util";
import { clipEnd, clipStart } from "../../../../libs/common/text/clip.js";
import { commitArgument, invalid, oneOf, within } from "../../../../libs/contracts/arguments.js";
import type { EventBody } from "../../../../libs/contracts/event-body.js";
import {
  type Acceptance,
  type RecordedCommit,
  type Run,
  type RunFinding,
  RunReport,
} from "../../../../libs/contracts/index.js";
import { COST_STATUSES } from "../../../../libs/domain/runs/cost.js";
import type { RunRows } from "./run-lease.js";

const MAX_FINDINGS = 200;
const MAX_TEXT_LENGTH = 2_000;
const MAX_NAME_LENGTH = 255;
const MAX_LOG_LENGTH = 32_000;

/**
 * Records only what has changed since the last report, so that a worker can send its whole state with every heartbeat.
 */
export function decideReport(run: Run, given: RunReport | undefined, log = ""): EventBody[] {
  const reported = RunReport.fromPartial(given ?? {});
  if (!(Number.isFinite(reported.cost_usd) && reported.cost_usd >= 0))
    throw invalid("report.cost_usd", `is ${reported.cost_usd}: give 0 or more`);
  const costStatus = oneOf("report.cost_status", reported.cost_status ?? "", ["", ...COST_STATUSES]);
  const ifChanged = (value: string, before: string): string => (value === before ? "" : value);
  const ifHigher = (value: number, before: number): number => (value > before ? value : 0);
  const report: RunReport = {
    model: ifChanged(clipEnd(reported.model, MAX_NAME_LENGTH), run.model),
    session: ifChanged(within("report.session", reported.session, MAX_TEXT_LENGTH), run.session),
    step: ifChanged(clipEnd(reported.step, MAX_NAME_LENGTH), run.step),
    verdict: ifChanged(clipEnd(reported.verdict, MAX_TEXT_LENGTH), run.verdict),
    input_tokens: ifHigher(reported.input_tokens, run.input_tokens),
    output_tokens: ifHigher(reported.output_tokens, run.output_tokens),
    cost_usd: ifHigher(reported.cost_usd, run.cost_usd),
    cost_status: ifChanged(costStatus, run.cost_status ?? "") || undefined,
    findings: newFindings(run.findings, reported.findings),
    acceptance: newAcceptance(run.acceptance, reported.acceptance),
    awaits_approval: within("report.awaits_approval", reported.awaits_approval ?? "", MAX_NAME_LENGTH) || undefined,
  };
  const { findings, ...values } = report;
  const hasChanges = log !== "" || findings.length > 0 || Object.values(values).some(Boolean);
  return hasChanges
    ? [{ $case: "run_reported", value: { run_id: run.id, report, log: clipStart(log, MAX_LOG_LENGTH) } }]
    : [];
}

function newFindings(known: readonly RunFinding[], reported: readonly RunFinding[]): RunFinding[] {
  const identity = ({ gate, severity, text }: RunFinding): string => JSON.stringify([gate, severity, text]);
  const seen = new Set(known.map(identity));
  return reported
    .map(({ gate, severity, text }) => ({
      gate: clipEnd(gate, MAX_NAME_LENGTH),
      severity: clipEnd(severity, MAX_NAME_LENGTH),
      text: clipEnd(text, MAX_TEXT_LENGTH),
    }))
    .filter((finding) => !seen.has(identity(finding)) && seen.add(identity(finding)))
    .slice(0, MAX_FINDINGS - known.length);
}

/** The review gate keeps the whole answers. A run keeps a copy of limited size. */
function newAcceptance(known: Acceptance | undefined, reported: Acceptance | undefined): Acceptance | undefined {
  if (!reported) return undefined;
  const name = (text: string): string => clipEnd(text, MAX_NAME_LENGTH);
  const criteria = reported.criteria.slice(0, MAX_FINDINGS).map((given) => ({
    ...given,
    gate: name(given.gate),
    answer: name(given.answer),
    criterion: clipEnd(given.criterion, MAX_TEXT_LENGTH),
    path: clipEnd(given.path, MAX_TEXT_LENGTH),
    evidence: clipEnd(given.evidence, MAX_TEXT_LENGTH),
  }));
  const acceptance = { issue_id: name(reported.issue_id), task_hash: name(reported.task_hash), criteria };
  return isDeepStrictEqual(acceptance, known) ? undefined : acceptance;
}

export function readBranch(branch: string): string {
  return within("branch", branch, MAX_NAME_LENGTH);
}

export function decideCommit({ run: { run }, job: { job } }: RunRows, given: RecordedCommit): EventBody[] {
  const [commit, branch] = [commitArgument("commit", given.commit), readBranch(given.branch)];
  if (commit === run.commit && branch === run.branch) return [];
  return [{ $case: "commit_recorded", value: { run_id: run.id, issue_id: job.issue_id, commit, branch } }];
}
