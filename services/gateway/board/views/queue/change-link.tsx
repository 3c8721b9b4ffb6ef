import type { ReactNode } from "react";
import { Link } from "../../routing/route.js";

/** Links to the run that made a change, since a job may be a forge thread and have no issue. */
export function ChangeLink({ change }: { change: { run_id: string; job_id: string; title?: string } }): ReactNode {
  const { run_id, job_id, title } = change;
  return (
    <Link to={{ view: "run", id: run_id }} className="issue-link" title={title}>
      <bdi className="id">{job_id}</bdi> <bdi className="title">{title}</bdi>
    </Link>
  );
}
