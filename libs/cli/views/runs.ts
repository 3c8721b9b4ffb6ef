import type { Json } from "../../client/json-methods.js";
import type { Run } from "../../contracts/index.js";
import { costOf, costText } from "../../domain/runs/cost.js";
import { criterionText } from "../../domain/verdicts/criterion-text.js";
import type { Lines } from "../framework/report.js";
import type { Style } from "../terminal/style.js";
import { table } from "../terminal/table.js";
import { actorName } from "./history.js";
import { localTime } from "./text.js";

export function amount(value: number): string {
  return value.toLocaleString("en");
}

export function runTable(runs: readonly Json<Run>[], style: Style): Lines {
  const rows = runs.map((run) => [
    style.id(run.id),
    localTime(run.started_at),
    run.issue_id || run.thread_id,
    run.deliver ?? run.role,
    run.runner,
    run.model,
    ...usageOf(run),
    run.outcome,
  ]);
  const headings = ["ID", "STARTED", "WORK", "ROLE", "RUNNER", "MODEL", "TIME", "TOKENS", "COST", "OUTCOME"];
  return table(rows, style, { headings });
}

/** Returns a run's details, without its summary and its log. */
export function runDetails(run: Json<Run>, style: Style, indent = ""): Lines {
  const [time, tokens, cost] = usageOf(run);
  const listed = (...parts: (string | undefined)[]): string => parts.filter(Boolean).join(", ");
  const facts = [
    ["Work", listed(run.issue_id, run.thread_id)],
    ...run.causes.map(({ reason, notification_id }) => ["Notification", listed(reason, notification_id)]),
    ["Worker", listed(actorName(run.account, run.agent), run.runner, run.model)],
    ["Started", localTime(run.started_at)],
    ["Used", listed(time, tokens && `${tokens} tokens`, cost === "unknown" ? "cost unknown" : cost)],
    ...run.findings.map(({ gate, severity, text }) => ["Finding", `${listed(severity, gate)}: ${text}`]),
    ...(run.acceptance?.criteria ?? []).map((answer) => ["Criterion", criterionText(answer)]),
    ["Verdict", run.verdict],
    ["Commit", run.commit && `${run.commit}${run.branch && ` on ${run.branch}`}`],
    ["Pull request", run.pull_request?.url ?? ""],
  ];
  const rows = facts.filter(([, value]) => value).map((row) => row.map((cell) => cell.replace(/\s+/g, " ")));
  return [
    `${indent}${style.id(run.id)}  ${run.deliver ?? run.role}, attempt ${run.attempt} of ${run.max_attempts}: ${style.bold(run.outcome)}`,
    table(rows, style, { indent: `${indent}  `, whole: true }),
  ];
}

/** Returns a run's duration, tokens and cost. The first two are empty if they are unknown. */
function usageOf(run: Json<Run>): string[] {
  const { ended_at, duration_ms, input_tokens, output_tokens } = run;
  const [seconds, tokens] = [Math.round(duration_ms / 1000), input_tokens + output_tokens];
  const time = seconds < 60 ? `${seconds}s` : `${Math.floor(seconds / 60)}m${seconds % 60}s`;
  return [ended_at && time, tokens > 0 ? amount(tokens) : "", costText(costOf(run))];
}
