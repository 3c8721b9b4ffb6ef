import "./fleet.css";
import type { ReactNode } from "react";
import { usePages } from "../../api/hooks.js";
import type { Run } from "../../api/types.js";
import { Badge, humanize, type Tone } from "../../components/badges.js";
import { Loaded, LoadMore } from "../../components/query-status.js";
import { RelativeTime } from "../../components/time.js";
import { Link } from "../../routing/route.js";
import { costOf, describeCost } from "./cost.js";
import { formatDuration, formatTokens } from "./format.js";

const TONES: ReadonlyMap<Run["outcome"], Tone> = new Map([
  ["running", "blue"],
  ["landed", "green"],
  ["answered", "green"],
  ["planned", "green"],
  ["reported", "green"],
  ["in_review", "violet"],
  ["rate_limited", "amber"],
  ["expired", "amber"],
  ["stopped", "amber"],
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

export function OutcomeBadge({ run: { outcome } }: { run: Run }): ReactNode {
  return <Badge tone={TONES.get(outcome)}>{humanize(outcome)}</Badge>;
}

function RunRow({ run, ofOneIssue }: { run: Run; ofOneIssue: boolean }): ReactNode {
  return (
    <Link to={{ view: "run", id: run.id }}>
      <span className="outcome">
        <OutcomeBadge run={run} />
      </span>
      <span className="what">
        {!ofOneIssue && <bdi className="id">{run.issue_id || run.thread_id}</bdi>}{" "}
        <bdi>{ofOneIssue ? run.summary || `Attempt ${run.attempt}` : run.title}</bdi>
      </span>
      <span className="amounts quiet">
        <span>{run.ended_at ? formatDuration(run.duration_ms) : run.step}</span>
        <span>{formatTokens(run.input_tokens + run.output_tokens)} tokens</span>
        <span>{describeCost(costOf(run))}</span>
        <RelativeTime time={run.started_at} />
      </span>
    </Link>
  );
}
