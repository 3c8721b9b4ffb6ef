import { type SelectQueryBuilder, sql } from "kysely";
import type { CommandOptions } from "../../../../libs/server/event-store/event-store.js";
import { REPLAN } from "../../../../libs/server/sql/compiler.js";
import { wholeRows } from "../../store/reader.js";
import type { IssueRow, VersionedTables } from "../../store/tables.js";
import type { TrackerState } from "../../store/tracker-state.js";
import type { TrackerView } from "../../store/tracker-view.js";
import type { Acting } from "../issues/commands.js";
import { type Filter, isNarrowed, matching } from "../reading/filter.js";

/** For a command that will ask for `bestToClaim`. */
export const FOR_BEST: CommandOptions<TrackerView> = { expect: ({ shortlist }) => void shortlist.expected++ };

/** The issue that a claim which names none should get: the most urgent by impact of those that it may take. */
export async function bestToClaim(view: TrackerView, filter: Filter, acting: Acting): Promise<IssueRow | undefined> {
  const { require_criteria } = acting.settings;
  const assignees = ["", acting.account, acting.agent];
  const takesAny = !isNarrowed(filter) && filter.category === undefined && filter.lane === undefined;
  const listed = (takesAny ? await shortlisted(view, filter) : []).find(
    (issue) => issue.claimable && assignees.includes(issue.assignee) && (issue.has_criteria || !require_criteria),
  );
  if (listed) return listed;

  const best = await inClaimOrder(view, filter)
    .where("assignee", "in", assignees)
    .$if(require_criteria, (query) => query.where(sql<boolean>`has_criteria`))
    .limit(sql.lit(1))
    .$if(isNarrowed(filter), (query) => query.modifyEnd(REPLAN))
    .execute();
  view.issues.addLoaded(best);
  return best[0];
}

/** The shortlist's issues as they stand now. A claim that is alone in its transaction needs none. */
async function shortlisted(view: TrackerView, filter: Filter): Promise<IssueRow[]> {
  const { shortlist } = view;
  const claims = shortlist.expected--;
  if (!shortlist.keys && claims > 1) {
    // One of a few fixed limits, since a plan for an unknown limit may sort all ready work.
    const rows = await inClaimOrder(view, filter)
      .limit(sql.lit(2 ** Math.ceil(Math.log2(claims))))
      .execute();
    view.issues.addLoaded(rows);
    shortlist.keys = rows.map(({ key }) => key);
    view.texts.expect(shortlist.keys.slice(0, claims));
  }
  return shortlist.keys?.map((key) => view.node(key)) ?? [];
}

function inClaimOrder(view: TrackerView, filter: Filter): SelectQueryBuilder<VersionedTables, "issues", IssueRow> {
  return matching(view, { ...filter, ready: true })
    .$call(wholeRows("issues"))
    .where(sql<boolean>`claimable`)
    .orderBy("impact")
    .orderBy("rank");
}

/** The repository's claimed issues. */
export async function claimedIssues(state: TrackerState): Promise<IssueRow[]> {
  const claimed = await state.reader
    .from("issues")
    .$call(wholeRows("issues"))
    .where("repository_id", "=", state.repositoryId)
    .where("lease", "is not", null)
    .orderBy("rank")
    .execute();
  state.issues.addLoaded(claimed);
  return claimed;
}
