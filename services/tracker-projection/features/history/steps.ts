import { sql } from "kysely";
import type { ListStepsResponse } from "../../../../libs/contracts/index.js";
import { REPLAN } from "../../../../libs/server/sql/compiler.js";
import { partsOf } from "../../model/rows/keys.js";
import { timeOfMs } from "../../model/time.js";
import type { Snapshot } from "../../store/snapshot.js";

const MAX_STEPS = 1_000;
const MAX_EVENTS = 100_000;

interface StepRow {
  readonly time: number;
  readonly first: number;
  readonly last: number;
  readonly issues: number;
  readonly issue_key: string;
  readonly event: string;
  readonly summary: string;
}

/** A command's events share one time, so a step is the events of one time. One with no history entry is left out. */
export async function listSteps({ trx, repositoryId, position, ref }: Snapshot): Promise<ListStepsResponse> {
  const { rows } = await sql<StepRow>`
    select steps.*, entry.issue_key, entry.event, entry.summary from (
      select time, min(events.position) as first, max(events.position) as last,
        count(distinct nullif(issue_key, '')) as issues
      from events left join history
        on repository_id = ${repositoryId} and history.position = events.position and not echo
      where stream_id = ${repositoryId} and events.position > ${position - MAX_EVENTS}
      group by time having count(history.position) > 0 order by time desc limit ${MAX_STEPS}
    ) steps, lateral (
      select issue_key, event, summary from history
      where repository_id = ${repositoryId} and position between first and last and not echo
      order by position, part limit 1
    ) entry
    order by time ${REPLAN}`.execute(trx);
  const steps = rows.map((row) => ({
    ref: String(row.last),
    first_ref: String(row.first),
    time: timeOfMs(row.time),
    summary: summaryOf(row),
  }));
  return { ref, steps };
}

function summaryOf({ issues, issue_key, event, summary }: StepRow): string {
  if (event === "IssueImported") return `An import of ${issues.toLocaleString("en")} issue${issues === 1 ? "" : "s"}.`;
  const others = issues > 1 ? ` and ${(issues - 1).toLocaleString("en")} more` : "";
  return issue_key ? `${partsOf(issue_key).id}${others}: ${summary}` : summary;
}
