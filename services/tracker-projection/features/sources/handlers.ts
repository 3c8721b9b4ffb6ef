import { sql } from "kysely";
import type { EventBody } from "../../../../libs/contracts/event-body.js";
import {
  type SourcedIssue,
  type SourcedIssueServiceDefinition,
  type SyncBatch,
  SyncIssuesResponse,
} from "../../../../libs/contracts/internal.js";
import type { Handlers } from "../../../../libs/server/bus/call.js";
import { toEdge } from "../../model/edges/decide.js";
import { targetKeyOf } from "../../model/rows/keys.js";
import {
  decideRemoval,
  decideSync,
  problemWith,
  type SourceItem,
  type SyncedIssue,
} from "../../model/sources/decide.js";
import type { TrackerSession, TrackerStore, TrackerView } from "../../store/tracker-view.js";
import { refreshMirrors } from "../edges/mirrors.js";

export function sourcedIssueHandlers(store: TrackerStore): Handlers<typeof SourcedIssueServiceDefinition> {
  return {
    async syncIssues({ issues, deleted_ids, batch }, call) {
      const farEdges = issues.flatMap(({ edges }) => edges).filter(({ far_repository_id }) => far_repository_id);
      const far = new Map(farEdges.map((edge) => [edge.far_repository_id, edge.far_repository]));
      // An empty command creates the other repository's stream, which must exist before it can be locked or its name
      // shown.
      for (const [id, full_name] of far) await store.systemCommand({ id, full_name }, async () => {});
      const options = {
        alone: true,
        locks: far.size > 0 ? { streams: [...far.keys()] } : undefined,
      };
      const items = issues.filter(hasOrigin);
      const work = async (session: TrackerSession): Promise<SyncIssuesResponse> =>
        !batch || (await admit(session, batch)) ? sync(session, items, deleted_ids) : { faults: {}, outdated: true };
      return store.command(call, SyncIssuesResponse, work, options);
    },
  };
}

/** Records a batch as its source's latest, or returns false if a later one has been applied. */
async function admit({ trx, view }: TrackerSession, { source, epoch, number }: SyncBatch): Promise<boolean> {
  const { rows } = await sql`
    insert into sync_batches (key, epoch, number) values (${view.key(source)}, ${epoch}, ${number})
    on conflict (key) do update set epoch = excluded.epoch, number = excluded.number
    where sync_batches.epoch <> excluded.epoch or sync_batches.number <= excluded.number
    returning key`.execute(trx);
  return rows.length > 0;
}

function hasOrigin(issue: SourcedIssue): issue is SourceItem {
  return issue.origin !== undefined;
}

async function sync(
  session: TrackerSession,
  issues: readonly SourceItem[],
  deletedIds: readonly string[],
): Promise<SyncIssuesResponse> {
  const { view, now } = session;
  const keys = [...issues.map(({ id }) => id), ...deletedIds].map((id) => view.key(id));
  await view.prefetch(keys, []);
  const nodes = keys.map((key) => view.node(key));
  await view.edges.loadAround(nodes, "out");

  const faults: Record<string, string> = {};
  const events: EventBody[] = [];
  for (const item of issues) {
    const current = await syncedIssue(view, item.id);
    const problem = problemWith(item, current.issue);
    if (problem) faults[item.id] = problem;
    else events.push(...decideSync(item, current, now));
  }
  for (const id of deletedIds) events.push(...decideRemoval(await syncedIssue(view, id), now));

  const added = events.flatMap((event) => (event.$case === "issue_synced" ? event.value.added_edges : []));
  await view.prefetch([], added);
  const mirrors = added.filter((edge) => edge.far_repository_id).map((edge) => targetKeyOf(view.repositoryId, edge));
  if (mirrors.length > 0) await refreshMirrors(session, [...new Set(mirrors)]);
  await session.append(...events);
  return { faults };
}

async function syncedIssue(view: TrackerView, id: string): Promise<SyncedIssue> {
  const issue = view.node(view.key(id));
  return { issue, texts: await view.textsOf(issue), edges: view.edges.around(issue.key, "out").map(toEdge) };
}
