import type { RunFinished } from "../../../../libs/contracts/index.js";
import { dollars } from "../../../../libs/domain/runs/cost.js";
import type { Outcome } from "../../../../libs/domain/runs/outcomes.js";
import { BY_MUSTER, type NewHistoryEntry } from "../rows/history.js";
import type { TrackerEvent } from "../tracker-event.js";

const OUTCOME_PHRASES: Readonly<Record<Exclude<Outcome, "running">, string>> = {
  landed: "landed its change",
  in_review: "left its change to be merged",
  answered: "answered",
  planned: "proposed a plan",
  reported: "delivered its report",
  failed: "failed",
  rate_limited: "met a rate limit",
  needs_person: "stopped to ask a person",
  released: "was given up by its worker",
  expired: "lost its lease",
  revoked: "was revoked",
  stopped: "was stopped",
};

/**
 * The history entries of an event about runs, jobs or limits. A rebuild writes them again, so their wording is fixed.
 */
export function fleetEntries({ body, account }: TrackerEvent): NewHistoryEntry[] {
  switch (body.$case) {
    case "run_started": {
      const { run_id, role, attempt, max_attempts, thread_id, deliver } = body.value;
      const thread = thread_id && ` on ${thread_id}`;
      const purpose = deliver ? `for a ${deliver}` : `as ${role}`;
      return [{ phrase: `started the run ${run_id} ${purpose}${thread}, attempt ${attempt} of ${max_attempts}` }];
    }
    case "commit_recorded": {
      const { commit, branch } = body.value;
      return [{ phrase: `recorded the commit ${commit}${branch && ` for ${branch}`}` }];
    }
    case "run_finished":
      return [{ ...finished(body.value), ...(account === "" && BY_MUSTER) }];
    case "job_stuck":
      return [{ phrase: "It waits for a person", text: body.value.reason, ...BY_MUSTER }];
    case "change_approved":
      return [{ phrase: "approved its change" }];
    case "run_steered":
      return [{ phrase: `steered the run ${body.value.run_id}`, text: unlessComment(body.value) }];
    case "question_answered":
      return [{ phrase: "answered its question", text: unlessComment(body.value) }];
    case "rework_requested":
      return [{ phrase: "asked for changes", text: unlessComment(body.value) }];
    case "job_stopped":
      return [{ phrase: "stopped it", text: body.value.reason }];
    case "budget_granted":
      return [{ phrase: `let it spend ${dollars(body.value.grant_usd)} more` }];
    case "job_retried":
      return [{ phrase: "sent it back to the workers" }];
    case "job_review_ended": {
      const { merged, pull_request } = body.value;
      return [{ phrase: `Its pull request ${pull_request?.url} was ${merged ? "merged" : "closed"}`, ...BY_MUSTER }];
    }
    case "fleet_paused":
      return [{ phrase: "paused the repository", text: body.value.reason }];
    case "fleet_resumed":
      return [{ phrase: "resumed the repository" }];
    case "runner_stopped": {
      const { runner, reason } = body.value.outage ?? {};
      return [{ phrase: `The runner ${runner} was stopped`, text: reason, ...BY_MUSTER }];
    }
    case "fleet_limits_changed":
      return [{ phrase: "changed the limits on runs" }];
    default:
      return [];
  }
}

/** On an issue, an instruction's text follows as a comment. */
function unlessComment({ issue_id, text }: Readonly<{ issue_id: string; text: string }>): string {
  return issue_id ? "" : text;
}

function finished({ run_id, outcome, summary, retry_at }: RunFinished): NewHistoryEntry {
  const next = retry_at && `, and the next can start at ${retry_at}`;
  return {
    phrase: `The run ${run_id} ${OUTCOME_PHRASES[outcome as keyof typeof OUTCOME_PHRASES] ?? "ended"}${next}`,
    text: summary,
  };
}

/** Whether a history entry is about a run that ended as `rate_limited`. */
export function isRateLimitEntry(event: string, summary: string): boolean {
  return event === "RunFinished" && summary.includes(` ${OUTCOME_PHRASES.rate_limited}`);
}
