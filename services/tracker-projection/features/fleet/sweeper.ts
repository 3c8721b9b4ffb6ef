import { sql } from "kysely";
import { decideFinish, decideReviewEnd, type Finish } from "../../model/fleet/decide-finish.js";
import { isDue, type Work } from "../../model/fleet/run-lease.js";
import type { EndingRow } from "../../store/tables.js";
import { ENDING_COLUMNS } from "../../store/tables.js";
import type { TrackerSession } from "../../store/tracker-view.js";
import type { Chore } from "../background-jobs.js";
import { workOf } from "./queries.js";

const BATCH = 500;

/**
 * Records what time and triage have done to jobs. A pull request's end is matched to its job here and not as it
 * arrives, since it may arrive before the run that opened it has said so.
 */
export const sweepJobs: Chore<{ key: string; repository_id: string }> = {
  name: "end runs, back-offs and reviews",

  async find(db, now) {
    const { rows } = await sql<{ key: string; repository_id: string }>`
      select job_key as key, repository_id from runs
      where outcome = 'running'
        and (due_at <= ${now} or (select true from endings where key = runs.repository_id || '/' || (run->>'dispatch_id')))
      union
      select key, repository_id from jobs where due_at <= ${now}
      union
      select key, repository_id from jobs
      where pull_key is not null and job->>'state' <> 'running' and (select true from endings where key = pull_key)
      limit ${sql.lit(BATCH)}`.execute(db);
    return rows;
  },

  async perform(session, due) {
    await session.view.jobs.load(due.map(({ key }) => key));
    for (const { key } of due) {
      // Each step sees what the one before it has done.
      for (const step of [endIfDue, endBackOff, endReview]) {
        const work = await workOf(session.view, session.view.jobs.loaded(key)?.job.run_id ?? "");
        if (work) await step(session, work);
      }
    }
  },
};

/** Ends a run whose lease has run out, whose issue has been taken from it, or whose dispatch has been cancelled. */
export async function endIfDue(session: TrackerSession, work: Work): Promise<void> {
  const { run, outcome, revocation } = work.run;
  if (outcome !== "running") return;
  const end = (finish: Finish): Promise<void> => session.append(...decideFinish(work, finish, session.now));
  if (revocation) return end({ outcome: "revoked", summary: revocation });
  if (await endingOf(session, run.dispatch_id))
    return end({ outcome: "revoked", summary: "Its dispatch was cancelled." });
  if (isDue(work.run, session.now))
    return end({ outcome: "expired", summary: "Its worker sent no heartbeat in time." });
}

async function endBackOff({ append, now }: TrackerSession, { job: { job, due_at } }: Work): Promise<void> {
  if (due_at !== null && due_at <= now)
    await append({ $case: "back_off_ended", value: { job_id: job.id, issue_id: job.issue_id } });
}

/** A run that is under way finishes first, so that it is recorded as it went. */
async function endReview(session: TrackerSession, work: Work): Promise<void> {
  const { state, pull_request } = work.job.job;
  const ending = state !== "running" && (await endingOf(session, pull_request?.thread_id));
  if (ending) await session.append(...decideReviewEnd(work, ending));
}

async function endingOf({ trx, view }: TrackerSession, id: string | undefined): Promise<EndingRow | undefined> {
  return id
    ? trx.selectFrom("endings").select(ENDING_COLUMNS).where("key", "=", view.key(id)).executeTakeFirst()
    : undefined;
}
