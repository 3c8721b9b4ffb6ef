import type { RunFinished, RunStarted } from "../../../../libs/contracts/index.js";
import type { Fact } from "../tracker-event.js";

interface Deed {
  readonly deed: string;
  readonly text?: string;
  readonly actor?: string;
  readonly agent?: string;
}

const BY_MUSTER = { actor: "muster", agent: "" };

const ENDINGS: Readonly<Record<string, string>> = {
  landed: "landed its change",
  in_review: "left its change to be merged",
  answered: "answered",
  failed: "failed",
  rate_limited: "met a rate limit",
  needs_person: "stopped to ask a person",
  released: "was given up by its worker",
  expired: "lost its lease",
  revoked: "was revoked",
};

/** What the history says of an event about runs, jobs or limits. */
export function fleetDeeds({ body, account }: Fact): Deed[] {
  switch (body.$case) {
    case "run_started":
      return [started(body.value)];
    case "commit_recorded": {
      const { commit, branch } = body.value;
      return [{ deed: `recorded the commit ${commit}${branch && ` for ${branch}`}` }];
    }
    case "run_finished":
      return [{ ...finished(body.value), ...(account === "" && BY_MUSTER) }];
    case "job_stuck":
      return [{ deed: "It waits for a person", text: body.value.reason, ...BY_MUSTER }];
    case "job_retried":
      return [{ deed: "sent it back to the workers" }];
    case "job_review_ended": {
      const { merged, pull_request } = body.value;
      return [{ deed: `Its pull request ${pull_request?.url} was ${merged ? "merged" : "closed"}`, ...BY_MUSTER }];
    }
    case "fleet_paused":
      return [{ deed: "paused the repository", text: body.value.reason }];
    case "fleet_resumed":
      return [{ deed: "resumed the repository" }];
    case "runner_stopped": {
      const { runner, reason } = body.value.outage ?? {};
      return [{ deed: `The runner ${runner} was stopped`, text: reason, ...BY_MUSTER }];
    }
    case "fleet_limits_changed":
      return [{ deed: "changed the limits on runs" }];
    default:
      return [];
  }
}

function started({ run_id, role, attempt, max_attempts, thread_id }: RunStarted): Deed {
  return {
    deed: `started the run ${run_id} as ${role}${thread_id && ` on ${thread_id}`}, attempt ${attempt} of ${max_attempts}`,
  };
}

function finished({ run_id, outcome, summary, retry_at }: RunFinished): Deed {
  const next = retry_at && `, and the next can start at ${retry_at}`;
  return { deed: `The run ${run_id} ${ENDINGS[outcome] ?? "ended"}${next}`, text: summary };
}

/** Whether a history entry tells of a run that ended as `rate_limited`. */
export function isRateLimitEntry(event: string, summary: string): boolean {
  return event === "RunFinished" && summary.includes(` ${ENDINGS.rate_limited}`);
}
