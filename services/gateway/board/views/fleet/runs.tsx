import "./fleet.css";
import { type ReactNode, useState } from "react";
import type { JsonResponse } from "../../api/call.js";
import { type Pages, usePages, useRead } from "../../api/hooks.js";
import { Badge, spoken, type Tone } from "../../components/badges.js";
import { OutsideLink } from "../../components/external-link.js";
import { IssueLink } from "../../components/issue-link.js";
import { Markdown } from "../../components/markdown.js";
import { Loaded, More } from "../../components/query-status.js";
import { When } from "../../components/time.js";
import { duration, money, tokens } from "./format.js";

type RunsPage = JsonResponse<"FleetService/ListRuns">;
type Run = RunsPage["runs"][number];

export const RUNS_PER_PAGE = 25;

const TONES: ReadonlyMap<string, Tone> = new Map([
  ["running", "blue"],
  ["landed", "green"],
  ["answered", "green"],
  ["in_review", "violet"],
  ["rate_limited", "amber"],
  ["expired", "amber"],
  ["failed", "red"],
  ["needs_person", "red"],
]);

export function IssueRuns({ id }: { id: string }): ReactNode {
  const runs = usePages("FleetService/ListRuns", { job_id: id, limit: RUNS_PER_PAGE });
  if (runs.isPending || runs.data?.[0]?.runs.length === 0) return null;
  return (
    <section aria-label="Runs">
      <h2>Runs</h2>
      <RunList runs={runs} ofOneIssue />
    </section>
  );
}

export function RunList({ runs, ofOneIssue = false }: { runs: Pages<RunsPage>; ofOneIssue?: boolean }): ReactNode {
  return (
    <Loaded query={runs}>
      {(pages) => (
        <>
          <div className="runs panel">
            {pages.flatMap((page) => page.runs.map((run) => <RunRow key={run.id} run={run} ofOneIssue={ofOneIssue} />))}
          </div>
          <More pages={runs}>Show older</More>
        </>
      )}
    </Loaded>
  );
}

function RunRow({ run, ofOneIssue }: { run: Run; ofOneIssue: boolean }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <span className="outcome">
          <Badge tone={TONES.get(run.outcome)}>{spoken(run.outcome)}</Badge>
        </span>
        <bdi className="what">{ofOneIssue ? run.summary || `Attempt ${run.attempt}` : run.title}</bdi>
        <span className="amounts quiet">
          <span>{run.ended_at ? duration(run.duration_ms) : run.step}</span>
          <span>{tokens(run.input_tokens + run.output_tokens)} tokens</span>
          <span>{money(run.cost_usd)}</span>
          <When time={run.started_at} />
        </span>
      </summary>
      {isOpen && <RunDetails run={run} ofOneIssue={ofOneIssue} />}
    </details>
  );
}

function RunDetails({ run, ofOneIssue }: { run: Run; ofOneIssue: boolean }): ReactNode {
  const whole = useRead("FleetService/GetRun", { id: run.id });
  const { role, attempt, max_attempts, account, agent, runner, model, commit, branch, pull_request } = run;
  return (
    <div className="details">
      {!ofOneIssue && run.issue_id && <IssueLink id={run.issue_id} title={run.title} />}
      <p className="quiet">
        {[role, `attempt ${attempt} of ${max_attempts}`, account, agent, runner, model].filter(Boolean).join(" · ")}
      </p>
      {run.summary && <Markdown text={run.summary} />}
      {run.verdict && <p>Verdict: {run.verdict}</p>}
      {run.findings.map(({ gate, severity, text }) => (
        <p key={`${gate} ${severity} ${text}`}>
          <Badge>{severity}</Badge> {gate}: {text}
        </p>
      ))}
      {commit && (
        <p>
          <code>{commit.slice(0, 12)}</code> for <code>{branch}</code>
        </p>
      )}
      {pull_request && (
        <p>
          <OutsideLink href={pull_request.url}>{pull_request.thread_id}</OutsideLink>
        </p>
      )}
      <Loaded query={whole}>{(answer) => answer.run?.log && <pre>{answer.run.log}</pre>}</Loaded>
    </div>
  );
}
