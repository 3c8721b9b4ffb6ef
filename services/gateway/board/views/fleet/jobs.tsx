import { Check, RotateCcw } from "lucide-react";
import type { ReactNode } from "react";
import { usePages, useWrite } from "../../api/hooks.js";
import { useRepository } from "../../api/repository.js";
import { Badge } from "../../components/badges.js";
import { Button } from "../../components/button.js";
import { ExternalLink } from "../../components/external-link.js";
import { IssueLink } from "../../components/issue-link.js";
import { Markdown } from "../../components/markdown.js";
import { ErrorMessage, LoadMore } from "../../components/query-status.js";
import { RelativeTime } from "../../components/time.js";

/** Lists the jobs that are stuck, backing off, or waiting to be merged. */
export function Jobs(): ReactNode {
  const query = usePages("FleetService/ListJobs", { limit: 25 });
  const jobs = query.data?.flatMap((page) => page.jobs) ?? [];
  if (jobs.length === 0) return <ErrorMessage error={query.error} />;
  return (
    <section className="jobs" aria-label="Waiting">
      <h2>Waiting</h2>
      <ul className="rows panel">
        {jobs.map(({ id, issue_id, title, state, retry_at, problem, branch, pull_request, awaits_approval }) => (
          <li key={id}>
            <IssueLink id={issue_id} title={title} />
            {state === "stuck" && <Badge tone="red">needs a person</Badge>}
            {state === "backing_off" && (
              <Badge tone="amber">
                retries <RelativeTime time={retry_at} />
              </Badge>
            )}
            {state === "stuck" || state === "backing_off" ? (
              <>
                {awaits_approval && <ApproveButton id={id} digest={awaits_approval} />}
                <RetryButton id={id} />
                {awaits_approval ? <Markdown text={problem} /> : <p className="quiet">{problem}</p>}
              </>
            ) : (
              <>
                <ExternalLink href={pull_request?.url}>
                  <bdi className="id">{branch}</bdi>
                </ExternalLink>
                <Badge tone="violet">to be merged</Badge>
              </>
            )}
          </li>
        ))}
      </ul>
      <LoadMore pages={query} />
    </section>
  );
}

export function RetryButton({ id }: { id: string }): ReactNode {
  const retry = useWrite("FleetService/RetryJob");
  if (!useRepository().canWrite) return null;
  return (
    <>
      <Button Icon={RotateCcw} label="Retry" onClick={() => retry.send({ id })} />
      <ErrorMessage error={retry.error} />
    </>
  );
}

function ApproveButton({ id, digest }: { id: string; digest: string }): ReactNode {
  const approve = useWrite("FleetService/ApproveChange");
  if (!useRepository().canMaintain) return null;
  return (
    <>
      <Button Icon={Check} label="Approve" onClick={() => approve.send({ id, digest })} />
      <ErrorMessage error={approve.error} />
    </>
  );
}
