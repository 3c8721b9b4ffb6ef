import "./run.css";
import { type ReactNode, useState } from "react";
import type { RunProgress } from "../../../../../libs/contracts/index.js";
import { useRead } from "../../api/hooks.js";
import { useRepository } from "../../api/repository.js";
import type { Job, Round, Run } from "../../api/types.js";
import { Badge } from "../../components/badges.js";
import { ExternalLink } from "../../components/external-link.js";
import { issueRoute } from "../../components/issue-link.js";
import { Markdown } from "../../components/markdown.js";
import { Loaded } from "../../components/query-status.js";
import { RunLink } from "../../components/run-link.js";
import { RelativeTime } from "../../components/time.js";
import { Link, useRoute } from "../../routing/route.js";
import { costOf, describeCost } from "../fleet/cost.js";
import { formatDuration, formatTokens } from "../fleet/format.js";
import { JobControls, needOf, RunningControls } from "../fleet/job-controls.js";
import { JobStatus } from "../fleet/jobs.js";
import { OutcomeBadge } from "../fleet/runs.js";
import { CriteriaList } from "../reviews/criteria-list.js";
import { GrantRounds, RoundStatus } from "../reviews/round-card.js";
import { Changes } from "./changes.js";
import { TranscriptSection } from "./transcript.js";
import { useTranscript } from "./use-transcript.js";

export function RunView(): ReactNode {
  const { id = "" } = useRoute();
  const query = useRead("FleetService/GetRun", { id });
  return <Loaded query={query}>{({ run, job }) => run && job && <RunPage run={run} job={job} />}</Loaded>;
}

function RunPage({ run, job }: { run: Run; job: Job }): ReactNode {
  const [isWhole, setWhole] = useState(false);
  const transcript = useTranscript(run.id, isWhole);
  const rounds = useRounds(run, job);
  return (
    <article className="page run">
      <Header run={run} job={job} progress={transcript.progress} />
      <div className="columns">
        <TranscriptSection
          transcript={transcript}
          log={run.log}
          showWhole={isWhole ? undefined : () => setWhole(true)}
        />
        <div className="work">
          <Review run={run} rounds={rounds} />
          <Changes runId={run.id} savedAt={transcript.diffSavedAt} rounds={rounds} />
        </div>
      </div>
    </article>
  );
}

/** Returns each gate's latest verdict, if it is about this run's work. */
function useRounds(run: Run, job: Job): Round[] {
  const isOwn = ({ verdict }: Round): boolean => verdict?.run_id === run.id;
  // A change is usually named after its job, but not if the job's id is unsafe in a branch's name.
  const recent = useRead("ReviewGateService/ListRounds", {}).data?.rounds.find(isOwn);
  const change = recent?.verdict?.change ?? job.id;
  const rounds = useRead("ReviewGateService/GetChange", { change }).data?.rounds ?? [];
  // A run that has submitted the same bytes again got an earlier run's verdict.
  return job.run_id === run.id && job.stuck_on === "review" ? rounds : rounds.filter(isOwn);
}

function Header({ run, job, progress }: { run: Run; job: Job; progress: RunProgress | null | undefined }): ReactNode {
  const { role, attempt, max_attempts, account, agent, runner, model, commit, branch, pull_request } = run;
  const [isRunning, isNewest] = [run.outcome === "running", job.run_id === run.id];
  const waits = isNewest && !isRunning && (job.state === "backing_off" || needOf(job) !== undefined);
  const most = (key: "input_tokens" | "output_tokens" | "cost_usd"): number => Math.max(run[key], progress?.[key] ?? 0);
  const step = progress?.step || run.step;
  return (
    <header>
      <h2 dir="auto">{run.title}</h2>
      <p className="line">
        {waits ? <JobStatus job={job} /> : <OutcomeBadge run={run} />}
        {isRunning && step && <Badge>{step}</Badge>}
        {run.issue_id ? (
          <Link to={issueRoute(run.issue_id)} className="id link">
            {run.issue_id}
          </Link>
        ) : (
          <bdi className="id">{run.thread_id}</bdi>
        )}
        <strong>{formatTokens(most("input_tokens") + most("output_tokens"))} tokens</strong>
        <strong>{describeCost(costOf({ ...run, cost_usd: most("cost_usd") }))}</strong>
        <span className="quiet">
          started <RelativeTime time={run.started_at} />
          {run.ended_at && `, took ${formatDuration(run.duration_ms)}`}
        </span>
        <span className="quiet">
          {[role, `attempt ${attempt} of ${max_attempts}`, account, agent, runner, model].filter(Boolean).join(" · ")}
        </span>
      </p>
      {run.summary && (
        <div className={`callout ${waits ? "amber" : "grey"}`}>
          <Markdown text={run.summary} />
        </div>
      )}
      {commit && (
        <p>
          <code>{commit.slice(0, 12)}</code> for <code>{branch}</code>{" "}
          {pull_request && <ExternalLink href={pull_request.url}>{pull_request.thread_id}</ExternalLink>}
        </p>
      )}
      <div className="buttons">
        {isRunning && <RunningControls run={run} />}
        {waits && <JobControls id={run.id} needs={needOf(job)} digest={job.awaits_approval} issueId={job.issue_id} />}
        {!isNewest && <RunLink id={job.run_id} label="Go to the newest run" />}
      </div>
    </header>
  );
}

/** The findings of `rounds` are in the diff. Without rounds, this lists those that the run has reported. */
function Review({ run: { verdict, acceptance, findings }, rounds }: { run: Run; rounds: readonly Round[] }): ReactNode {
  const { canMaintain } = useRepository();
  const listed = rounds.length === 0 ? findings : [];
  const answers = rounds.flatMap((round) => round.verdict?.acceptance ?? []);
  if (!verdict && !acceptance && listed.length + rounds.length === 0) return null;
  return (
    <section aria-label="Review">
      <h2>Review</h2>
      <div className="review panel">
        {rounds.length === 0 && verdict && <p>{verdict}</p>}
        {rounds.map((round) => (
          <div key={`${round.verdict?.change} ${round.verdict?.gate}`} className="line">
            <RoundStatus round={round} />
            {canMaintain && round.stuck && <GrantRounds digest={round.verdict?.digest ?? ""} />}
          </div>
        ))}
        {answers.length === 0 && <CriteriaList acceptance={acceptance} />}
        {answers.map((it) => (
          <CriteriaList key={it.criteria[0]?.gate} acceptance={it} />
        ))}
        {listed.map(({ gate, severity, text }) => (
          <p key={`${gate} ${severity} ${text}`}>
            <Badge>{severity}</Badge> {gate}: {text}
          </p>
        ))}
      </div>
    </section>
  );
}
