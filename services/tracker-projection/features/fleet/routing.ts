import { type RawBuilder, sql } from "kysely";
import type { Candidate } from "../../model/fleet/decide-start.js";
import { type Assignment, assign, type Routing } from "../../model/fleet/routes.js";
import { conditionsOf } from "../../store/issue-filter.js";
import type { TrackerView } from "../../store/tracker-view.js";

/** A job that can start now, with its runner. */
export type Assigned = Candidate & Assignment;

/** Returns undefined if the job has to wait for its route or its runner. */
export async function assignRunner(
  view: TrackerView,
  routing: Routing,
  candidate: Candidate,
  continued?: string,
): Promise<Assigned | undefined> {
  const { issue, job, dispatch } = candidate;
  // A review is done by the gates' runners, and a thread without an issue has nothing that a filter could match.
  const isRouted = issue && routing.routes.length > 0 && dispatch?.role !== "reviewer";
  const index = byRoute(view, routing, (route) => sql.lit(route ?? null));
  const found = isRouted
    ? await view.inRepository("issues").select(index.as("route")).where("key", "=", issue.key).executeTakeFirst()
    : undefined;
  const failedAttempts = job.job.state === "stuck" ? 0 : job.job.failed_attempts;
  const assignment = assign(routing, found?.route ?? undefined, failedAttempts, continued);
  return assignment && { ...candidate, ...assignment };
}

/** A condition on `issues` that leaves out those that would have to wait. Undefined if none would. */
export function hasFreeRunner(view: TrackerView, routing: Routing): RawBuilder<boolean> | undefined {
  if (routing.down.size === 0 && !routing.routes.some(({ isFull }) => isFull)) return undefined;
  const failedAttempts = sql<number>`coalesce((
    select (jobs.job->>'failed_attempts')::int from jobs
    where jobs.key = issues.repository_id || '/' || (issues.job->>'id')), 0)`;
  return byRoute(view, routing, (route) => {
    const runners = (route === undefined ? undefined : routing.routes[route]?.runners) ?? [routing.runner];
    const isFree = runners.map((_, failed) => assign(routing, route, failed) !== undefined);
    if (new Set(isFree).size === 1) return sql.lit(isFree.includes(true));
    return sql<boolean>`(${isFree}::boolean[])[least(${failedAttempts} + 1, ${sql.lit(isFree.length)})]`;
  });
}

/** An expression on `issues` with the value for the first route that an issue matches, or for no route. */
function byRoute<Value>(
  view: TrackerView,
  { routes }: Routing,
  valueFor: (route: number | undefined) => RawBuilder<Value>,
): RawBuilder<Value> {
  const cases = routes.map(
    ({ filter }, index) => sql`when ${sql.join(conditionsOf(view, filter), sql` and `)} then ${valueFor(index)}`,
  );
  if (cases.length === 0) return valueFor(undefined);
  return sql<Value>`case ${sql.join(cases, sql` `)} else ${valueFor(undefined)} end`;
}
