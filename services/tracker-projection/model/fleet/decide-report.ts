import { clipEnd, clipStart } from "../../../../libs/common/text/clip.js";
import { commitArgument, invalid, within } from "../../../../libs/contracts/arguments.js";
import type { EventBody } from "../../../../libs/contracts/event-body.js";
import { type RecordedCommit, type Run, type RunFinding, RunReport } from "../../../../libs/contracts/index.js";
import type { Work } from "./run-lease.js";

const MOST_FINDINGS = 200;
const LONGEST_TEXT = 2_000;
const LONGEST_NAME = 255;
const LONGEST_LOG = 32_000;

/** Records what is news in a report, so that a worker can send all that it knows with every heartbeat. */
export function decideReport(run: Run, given: RunReport | undefined, log = ""): EventBody[] {
  const told = RunReport.fromPartial(given ?? {});
  if (!(Number.isFinite(told.cost_usd) && told.cost_usd >= 0))
    throw invalid("report.cost_usd", `is ${told.cost_usd}: give 0 or more`);
  const other = (now: string, before: string): string => (now === before ? "" : now);
  const higher = (now: number, before: number): number => (now > before ? now : 0);
  const report: RunReport = {
    model: other(clipEnd(told.model, LONGEST_NAME), run.model),
    session: other(within("report.session", told.session, LONGEST_TEXT), run.session),
    step: other(clipEnd(told.step, LONGEST_NAME), run.step),
    verdict: other(clipEnd(told.verdict, LONGEST_TEXT), run.verdict),
    input_tokens: higher(told.input_tokens, run.input_tokens),
    output_tokens: higher(told.output_tokens, run.output_tokens),
    cost_usd: higher(told.cost_usd, run.cost_usd),
    findings: newFindings(run.findings, told.findings),
  };
  const { findings, ...values } = report;
  const isNews = log !== "" || findings.length > 0 || Object.values(values).some(Boolean);
  return isNews ? [{ $case: "run_reported", value: { run_id: run.id, report, log: clipStart(log, LONGEST_LOG) } }] : [];
}

function newFindings(known: readonly RunFinding[], told: readonly RunFinding[]): RunFinding[] {
  const identity = ({ gate, severity, text }: RunFinding): string => JSON.stringify([gate, severity, text]);
  const seen = new Set(known.map(identity));
  return told
    .map(({ gate, severity, text }) => ({
      gate: clipEnd(gate, LONGEST_NAME),
      severity: clipEnd(severity, LONGEST_NAME),
      text: clipEnd(text, LONGEST_TEXT),
    }))
    .filter((finding) => !seen.has(identity(finding)) && seen.add(identity(finding)))
    .slice(0, MOST_FINDINGS - known.length);
}

export function readBranch(branch: string): string {
  return within("branch", branch, LONGEST_NAME);
}

export function decideCommit({ run: { run }, job: { job } }: Work, given: RecordedCommit): EventBody[] {
  const [commit, branch] = [commitArgument("commit", given.commit), readBranch(given.branch)];
  if (commit === run.commit && branch === run.branch) return [];
  return [{ $case: "commit_recorded", value: { run_id: run.id, issue_id: job.issue_id, commit, branch } }];
}
