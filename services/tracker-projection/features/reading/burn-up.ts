import { invalid } from "../../../../libs/contracts/arguments.js";
import type { BurnUpDay, GetBurnUpResponse } from "../../../../libs/contracts/index.js";
import { ZERO_TIME } from "../../../../libs/domain/issues/read-time.js";
import { REPLAN } from "../../../../libs/server/sql/compiler.js";
import { readFilter } from "../../model/issues/filter.js";
import type { IssueRow } from "../../model/rows/issue.js";
import { matching } from "../../store/issue-filter.js";
import type { Snapshot } from "../../store/snapshot.js";

type Lifetime = Pick<IssueRow, "category" | "created_at" | "closed_at" | "updated_at">;

/** Uses the issues' own dates and not those of their events, because all imported issues share the import's date. */
export async function getBurnUp(snapshot: Snapshot, label: string): Promise<GetBurnUpResponse> {
  if (label === "") throw invalid("label", "is empty: give one, such as milestone:v1");
  const issues = await matching(snapshot, readFilter({ label }))
    .select(["category", "created_at", "closed_at", "updated_at"])
    .modifyEnd(REPLAN)
    .execute();
  return { ref: snapshot.ref, days: burnUp(issues) };
}

/** An imported issue may have no dates. It is then counted from the earliest known day. */
export function burnUp(issues: readonly Lifetime[]): BurnUpDay[] {
  const steps = new Map<string, { created: number; closed: number }>();
  const stepOn = (day: string): { created: number; closed: number } => {
    const step = steps.get(day) ?? { created: 0, closed: 0 };
    steps.set(day, step);
    return step;
  };
  for (const { category, created_at, closed_at, updated_at } of issues) {
    const [created, closed] = [dayOf(created_at), dayOf(closed_at) || dayOf(updated_at)];
    stepOn(created).created++;
    if (category !== "closed") continue;
    if (closed > created) stepOn(closed).closed++;
    else stepOn(created).closed++;
  }
  let [total, done] = [0, 0];
  const days = [...steps.keys()].sort().map((day) => {
    total += stepOn(day).created;
    done += stepOn(day).closed;
    return { day, total, done };
  });
  return days.filter(({ day }) => day !== "");
}

function dayOf(time: string): string {
  return time === ZERO_TIME ? "" : time.slice(0, "YYYY-MM-DD".length);
}
