import type { ReactNode } from "react";
import { usePages } from "../../api/hooks.js";
import type { Job } from "../../api/types.js";
import { Badge } from "../../components/badges.js";
import { ExternalLink } from "../../components/external-link.js";
import { IssueLink } from "../../components/issue-link.js";
import { Markdown } from "../../components/markdown.js";
import { ErrorMessage, LoadMore } from "../../components/query-status.js";
import { RunLink } from "../../components/run-link.js";
import { RelativeTime } from "../../components/time.js";
import { JobControls, needOf } from "./job-controls.js";

const STUCK_LABELS: ReadonlyMap<string | undefined, string> = new Map([
  ["question", "waits for an answer"],
  ["approval", "waits for approval"],
  ["review", "stuck at a gate"],
  ["budget", "at its limit on cost"],
  ["stopped", "stopped until a retry"],
]);

/** Lists the jobs that are stuck, backing off, or waiting to be merged. */
export function Jobs(): ReactNode {
  const query = usePages("FleetService/ListJobs", { limit: 25 });
  const jobs = query.data?.flatMap((page) => page.jobs) ?? [];
  if (jobs.length === 0) return <ErrorMessage error={query.error} />;
  return (
    <section className="jobs" aria-label="Waiting">
      <h2>Waiting</h2>
      <ul className="rows panel">
        {jobs.map((job) => (
          <li key={job.id}>
            <IssueLink id={job.issue_id} title={job.issue_id ? job.title : `${job.id} ${job.title}`} />
            <JobStatus job={job} />
            {job.problem && <Markdown text={job.problem} />}
            <div className="buttons">
              <JobControls
                id={job.run_id || job.id}
                needs={needOf(job)}
                digest={job.awaits_approval}
                issueId={job.issue_id}
              />
              <RunLink id={job.run_id} label="See the run" />
            </div>
          </li>
        ))}
      </ul>
      <LoadMore pages={query} />
    </section>
  );
}

/** Says what a job waits for. */
export function JobStatus({ job }: { job: Job }): ReactNode {
  const { state, stuck_on, reserved_for, retry_at, branch, pull_request } = job;
  if (state === "stuck") {
    const tone = stuck_on === "question" || stuck_on === "approval" ? "amber" : "red";
    return <Badge tone={tone}>{STUCK_LABELS.get(stuck_on) ?? "needs a person"}</Badge>;
  }
  if (reserved_for) return <Badge tone="blue">waits for a worker on {reserved_for}</Badge>;
  if (state === "backing_off") {
    return (
      <Badge tone="amber">
        retries <RelativeTime time={retry_at} />
      </Badge>
    );
  }
  return (
    <>
      <ExternalLink href={pull_request?.url}>
        <bdi className="id">{branch}</bdi>
      </ExternalLink>
      <Badge tone="violet">to be merged</Badge>
    </>
  );
}
