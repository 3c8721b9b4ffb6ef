import { CriteriaList } from "../reviews/criteria-list.js";
import "./fleet.css";
import { type ReactNode, useState } from "react";
import { usePages, useRead } from "../../api/hooks.js";
import type { Run } from "../../api/types.js";
import { Badge, humanize, type Tone } from "../../components/badges.js";
import { ExternalLink } from "../../components/external-link.js";
import { IssueLink } from "../../components/issue-link.js";
import { Markdown } from "../../components/markdown.js";
import { Loaded, LoadMore } from "../../components/query-status.js";
import { RelativeTime } from "../../components/time.js";
import { formatCost, formatDuration, formatTokens } from "./format.js";

const TONES: ReadonlyMap<Run["outcome"], Tone> = new Map([
  ["running", "blue"],
  ["landed", "green"],
  ["answered", "green"],
  ["in_review", "violet"],
  ["rate_limited", "amber"],
  ["expired", "amber"],
  ["failed", "red"],
  ["needs_person", "red"],
]);

/** Lists the runs of one issue, or of the whole repository if no id is given. */
export function Runs({ issueId }: { issueId?: string }): ReactNode {
  const runs = usePages("FleetService/ListRuns", { job_id: issueId, limit: 25 });
  const ofOneIssue = issueId !== undefined;
  const isEmpty = runs.data?.[0]?.runs.length === 0;
  if (ofOneIssue && (runs.isPending || isEmpty)) return null;
  return (
    <section aria-label="Runs">
      <h2>Runs</h2>
      {isEmpty ? (
        <p className="placeholder">
          No runs yet. Start <code>muster worker</code> in a checkout to work on ready issues.
        </p>
      ) : (
        <Loaded query={runs}>
          {(pages) => (
            <>
              <div className="runs panel">
                {pages.flatMap((page) => page.runs.map((run) => <RunRow key={run.id} {...{ run, ofOneIssue }} />))}
              </div>
              <LoadMore pages={runs}>Show older</LoadMore>
            </>
          )}
        </Loaded>
      )}
    </section>
  );
}

function RunRow({ run, ofOneIssue }: { run: Run; ofOneIssue: boolean }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <span className="outcome">
          <Badge tone={TONES.get(run.outcome)}>{humanize(run.outcome)}</Badge>
        </span>
        <bdi className="what">{ofOneIssue ? run.summary || `Attempt ${run.attempt}` : run.title}</bdi>
        <span className="amounts quiet">
          <span>{run.ended_at ? formatDuration(run.duration_ms) : run.step}</span>
          <span>{formatTokens(run.input_tokens + run.output_tokens)} tokens</span>
          <span>{formatCost(run.cost_usd)}</span>
          <RelativeTime time={run.started_at} />
        </span>
      </summary>
      {isOpen && <RunDetails run={run} ofOneIssue={ofOneIssue} />}
    </details>
  );
}

function RunDetails({ run, ofOneIssue }: { run: Run; ofOneIssue: boolean }): ReactNode {
  const fullRun = useRead("FleetService/GetRun", { id: run.id });
  const { role, attempt, max_attempts, account, agent, runner, model, commit, branch, pull_request } = run;
  return (
    <div className="details">
      {!ofOneIssue && run.issue_id && <IssueLink id={run.issue_id} title={run.title} />}
      <p className="quiet">
        {[role, `attempt ${attempt} of ${max_attempts}`, account, agent, runner, model].filter(Boolean).join(" · ")}
      </p>
      {run.summary && <Markdown text={run.summary} />}
      {run.verdict && <p>Verdict: {run.verdict}</p>}
      <CriteriaList acceptance={run.acceptance} />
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
          <ExternalLink href={pull_request.url}>{pull_request.thread_id}</ExternalLink>
        </p>
      )}
      <Loaded query={fullRun}>{(response) => response.run?.log && <pre>{response.run.log}</pre>}</Loaded>
    </div>
  );
}
