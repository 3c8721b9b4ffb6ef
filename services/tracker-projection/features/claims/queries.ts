import { type RawBuilder, sql } from "kysely";
import type { CommandOptions } from "../../../../libs/server/event-store/event-store.js";
import { REPLAN } from "../../../../libs/server/sql/compiler.js";
import type { CommandContext } from "../../model/command-context.js";
import { type Filter, isNarrowed } from "../../model/issues/filter.js";
import { isClaimableBy } from "../../model/readiness/ready.js";
import type { IssueRow, TextsRow } from "../../model/rows/issue.js";
import { type Query, wholeRows } from "../../store/caches/reader.js";
import { matching } from "../../store/issue-filter.js";
import { TABLES } from "../../store/tables.js";
import type { TrackerState } from "../../store/tracker-state.js";
import type { TrackerView } from "../../store/tracker-view.js";

/** Options for a command that will call `bestToClaim`, so that the claims of one transaction can share a query. */
export const PREFETCH_CANDIDATES: CommandOptions<TrackerView> = {
  expect(view) {
    view.claimCandidates.pendingClaims++;
    view.repositories.expect([view.repositoryId]);
  },
};

/**
 * Chooses the issue for a claim without an id: of those that the caller may claim, the most urgent by impact.
 *
 * @param condition One more condition on `issues`.
 */
export async function bestToClaim(
  view: TrackerView,
  filter: Filter,
  context: CommandContext,
  condition?: RawBuilder<boolean>,
): Promise<IssueRow | undefined> {
  const takesAny = !condition && !isNarrowed(filter) && filter.category === undefined && filter.lane === undefined;
  const cached = (takesAny ? await candidates(view, filter) : []).find((issue) => isClaimableBy(issue, context));
  if (cached) return cached;

  const best = inClaimOrder(view, filter, 1)
    .where("assignee", "in", ["", context.account, context.agent])
    .where(sql<boolean>`deliver = any(${context.delivers ?? [""]})`)
    .$if(context.settings.require_criteria, (query) => query.where(sql<boolean>`(has_criteria or deliver = 'plan')`))
    .$call((query) => (condition ? query.where(condition) : query))
    .$if(isNarrowed(filter) || condition !== undefined, (query) => query.modifyEnd(REPLAN));
  return (await fetchWithTexts(view, best))[0];
}

/** Returns the current rows of the cached candidates. They are only read if several claims share the transaction. */
async function candidates(view: TrackerView, filter: Filter): Promise<IssueRow[]> {
  const cache = view.claimCandidates;
  const claims = cache.pendingClaims--;
  if (!cache.keys && claims > 1) {
    // The limit is rounded up to a power of two, so that there are only a few statements to prepare.
    const rows = await fetchWithTexts(view, inClaimOrder(view, filter, 2 ** Math.ceil(Math.log2(claims))));
    cache.keys = rows.map(({ key }) => key);
  }
  return cache.keys?.map((key) => view.node(key)) ?? [];
}

const TEXTS = sql.raw<TextsRow | null>(`(
  select to_json(found) from (select ${TABLES.issue_texts.columns.join(", ")} from issue_texts where key = issues.key) found
)`);

/** A claim's response has the issue's texts, so the same query caches them. */
async function fetchWithTexts(view: TrackerView, query: Query<"issues">): Promise<IssueRow[]> {
  const rows = await wholeRows("issues", query).select(TEXTS.as("texts")).execute();
  const issues = rows.map(({ texts, ...issue }) => issue);
  view.issues.addLoaded(issues);
  view.texts.addLoaded(rows.flatMap(({ texts }) => texts ?? []));
  return issues;
}

/** The limit is a literal, because for a limit that is a parameter the planner may choose to sort all ready issues. */
function inClaimOrder(view: TrackerView, filter: Filter, limit: number): Query<"issues"> {
  return matching(view, { ...filter, ready: true })
    .where(sql<boolean>`claimable`)
    .orderBy("impact")
    .orderBy("rank")
    .limit(sql.lit(limit));
}

export function claimedIssues(state: TrackerState): Promise<IssueRow[]> {
  return state.issues.fetch(state.inRepository("issues").where("lease", "is not", null).orderBy("rank"));
}
