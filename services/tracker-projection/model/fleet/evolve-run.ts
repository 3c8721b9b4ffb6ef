import { Run, type RunReport } from "../../../../libs/contracts/index.js";
import type { Outcome } from "../../../../libs/domain/runs/outcomes.js";
import type { RunRow } from "../rows/fleet.js";
import type { IssueRow } from "../rows/issue.js";
import { keyOf } from "../rows/keys.js";
import type { TrackerEvent } from "../tracker-event.js";

/** Applies an event to the run that it names. */
export function evolveRun(row: RunRow, { body, time, account, agent, position, repositoryId }: TrackerEvent): RunRow {
  const { run } = row;
  switch (body.$case) {
    case "run_started": {
      const { job_id, lease_hash, ttl_ms, back_off_ms, expires_at } = body.value;
      const outcome: Outcome = "running";
      const started = Run.fromPartial({ ...body.value, id: run.id, account, agent, started_at: time, outcome });
      const columns = { job_key: keyOf(repositoryId, job_id), position, outcome, lease_hash, ttl_ms, back_off_ms };
      return withExpiry({ ...row, ...columns, run: started }, expires_at);
    }
    case "run_renewed":
      return withExpiry(row, body.value.expires_at);
    case "run_reported": {
      const { report, log } = body.value;
      return { ...row, run: report ? withReport(run, report) : run, log: log || row.log };
    }
    case "commit_recorded":
      return { ...row, run: { ...run, commit: body.value.commit, branch: body.value.branch } };
    case "run_finished": {
      const { issue_id, outcome, summary, pull_request, commit, branch } = body.value;
      const times = { ended_at: time, duration_ms: Date.parse(time) - Date.parse(run.started_at) };
      const result = { outcome, summary, pull_request, ...(commit && { commit, branch }) };
      return withExpiry({ ...row, outcome: outcome as Outcome, run: { ...run, ...times, ...result, issue_id } }, "");
    }
    default:
      return row;
  }
}

/** A run that claimed its issue shares the issue's lease, so the run is renewed or revoked whenever that lease is. */
export function followLease(row: RunRow, { lease }: IssueRow, event: TrackerEvent): RunRow {
  if (lease?.hash === row.lease_hash) return withExpiry(row, lease.expires_at);
  // Someone else may claim the issue now. Without a ttl, nothing extends the run before the sweeper ends it.
  return event.body.$case === "lease_expired" ? { ...row, ttl_ms: 0 } : revokeRun(row, event);
}

/** Marks a run to be ended, because of this event about its issue. */
export function revokeRun(row: RunRow, { body, time, account }: TrackerEvent): RunRow {
  const action = body.$case === "issue_closed" ? "closed" : body.$case === "issue_deleted" ? "deleted" : "taken back";
  return { ...row, revocation: `Its issue was ${action}${account && ` by ${account}`}.`, due_at: Date.parse(time) };
}

function withExpiry(row: RunRow, expires_at: string): RunRow {
  return { ...row, run: { ...row.run, expires_at }, due_at: expires_at ? Date.parse(expires_at) : null };
}

function withReport(run: Run, { findings, awaits_approval: _, ...values }: RunReport): Run {
  const given = Object.fromEntries(Object.entries(values).filter(([, value]) => value));
  return { ...run, ...given, findings: [...run.findings, ...findings] };
}
