import type { EventBody } from "../../../../libs/contracts/event-body.js";
import {
  type SourcedIssue,
  type SourcedIssueServiceDefinition,
  SyncIssuesResponse,
} from "../../../../libs/contracts/internal.js";
import type { Handlers } from "../../../../libs/server/bus/call.js";
import { toEdge } from "../../model/edges/decide.js";
import { targetKeyOf } from "../../model/rows/keys.js";
import { decideRemoval, decideSync, faultOf, type Held, type Stated } from "../../model/sources/decide.js";
import type { TrackerSession, TrackerStore, TrackerView } from "../../store/tracker-view.js";
import { refreshMirrors } from "../edges/mirrors.js";
import { GRAPH_LOCK } from "../edges/targets.js";

export function sourcedIssueHandlers(store: TrackerStore): Handlers<typeof SourcedIssueServiceDefinition> {
  return {
    async syncIssues({ issues, deleted_ids }, call) {
      const farEdges = issues.flatMap(({ edges }) => edges).filter(({ far_repository_id }) => far_repository_id);
      const far = new Map(farEdges.map((edge) => [edge.far_repository_id, edge.far_repository]));
      // Only a stream that exists can be locked, and named to a reader.
      for (const [id, full_name] of far) await store.systemCommand({ id, full_name }, async () => {});
      const locks = far.size > 0 ? { named: [GRAPH_LOCK], streams: [...far.keys()] } : undefined;
      return store.command(
        call,
        SyncIssuesResponse,
        (session) => sync(session, issues.filter(hasOrigin), deleted_ids),
        {
          locks,
          alone: true,
        },
      );
    },
  };
}

function hasOrigin(issue: SourcedIssue): issue is Stated {
  return issue.origin !== undefined;
}

async function sync(
  session: TrackerSession,
  issues: readonly Stated[],
  deletedIds: readonly string[],
): Promise<SyncIssuesResponse> {
  const { view, now } = session;
  const keys = [...issues.map(({ id }) => id), ...deletedIds].map((id) => view.key(id));
  await view.prefetch(keys, []);
  await view.edges.loadAround(
    keys.map((key) => view.node(key)),
    "out",
  );

  const faults: Record<string, string> = {};
  const events: EventBody[] = [];
  for (const stated of issues) {
    const held = await heldUnder(view, stated.id);
    const fault = faultOf(stated, held.issue);
    if (fault) faults[stated.id] = fault;
    else events.push(...decideSync(stated, held, now));
  }
  for (const id of deletedIds) events.push(...decideRemoval(await heldUnder(view, id), now));

  const added = events.flatMap((event) => (event.$case === "issue_synced" ? event.value.added_edges : []));
  await view.prefetch([], added);
  const mirrors = added.filter((edge) => edge.far_repository_id).map((edge) => targetKeyOf(view.repositoryId, edge));
  if (mirrors.length > 0) await refreshMirrors(session, [...new Set(mirrors)]);
  await session.append(...events);
  return { faults };
}

async function heldUnder(view: TrackerView, id: string): Promise<Held> {
  const issue = view.node(view.key(id));
  return { issue, texts: await view.textsOf(issue), edges: view.edges.around(issue.key, "out").map(toEdge) };
}
