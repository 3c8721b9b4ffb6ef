import type { GetIssueStatesResponse } from "../../../../libs/contracts/index.js";
import { Refusal } from "../../../../libs/contracts/refusal.js";
import { LANES } from "../../../../libs/domain/issues/vocabulary.js";
import { isBlocking } from "../../model/edges/edge-types.js";
import { signalsOf } from "../../model/readiness/ready.js";
import { hasSignal } from "../../model/readiness/signals.js";
import type { Neighbour } from "../../model/rows/edge.js";
import type { IssueRow } from "../../model/rows/issue.js";
import type { Snapshot } from "../../store/snapshot.js";

const MAX_IDS = 2_000;
const BLOCKERS_NAMED = 2;

export async function getIssueStates(snapshot: Snapshot, ids: readonly string[]): Promise<GetIssueStatesResponse> {
  if (ids.length > MAX_IDS) {
    throw new Refusal("too_large", `There are over ${MAX_IDS.toLocaleString("en")} ids: ask for fewer at a time.`, {
      field: "ids",
    });
  }
  const keys = [...new Set(ids)].map((id) => snapshot.key(id));
  await snapshot.issues.load(keys);
  const issues = keys.map((key) => snapshot.node(key)).filter(({ live }) => live);
  const blockers = await snapshot.neighbours(
    issues.filter(({ blocked }) => blocked),
    "out",
    isBlocking,
  );
  const states = issues.map((issue) => {
    const { id, title, lane, lease } = issue;
    const claim = lease ? { account: lease.account, agent: lease.agent, expires_at: lease.expires_at } : undefined;
    const reason = issue.category === "open" && !issue.ready ? reasonOf(issue, blockers.get(issue.key) ?? []) : "";
    return { id, title, lane: LANES[lane] ?? "", claim, reason };
  });
  return { ref: snapshot.ref, states };
}

/** Names only blockers in the same repository, because the caller may not see the others. */
function reasonOf(issue: IssueRow, blockers: readonly Neighbour[]): string {
  const ids = blockers.flatMap(({ issue: blocker }) => (blocker.live && signalsOf(blocker).active ? blocker.id : []));
  const more = ids.length > BLOCKERS_NAMED ? ` and ${ids.length - BLOCKERS_NAMED} more` : "";
  if (ids.length > 0) return `Waits for ${ids.slice(0, BLOCKERS_NAMED).join(", ")}${more}`;
  if (issue.blocked) return hasSignal(issue, "blocked_parents") ? "Its parent is blocked" : "Waits for other work";
  if (issue.deferring) return `Deferred until ${issue.defer_until.slice(0, "YYYY-MM-DD".length)}`;
  if (issue.status !== "open") return `Its status is ${issue.status}`;
  return hasSignal(issue, "deferred_parents") ? "Its parent is deferred" : "";
}
