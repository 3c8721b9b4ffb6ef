import { TrackerState } from "../../store/tracker-state.js";
import type { TrackerSession } from "../../store/tracker-view.js";
import { refreshMirrors } from "./mirrors.js";
import type { EdgeTargets } from "./targets.js";

/**
 * Edges in different repositories can form a cycle together, so an edge whose cycle check has to leave its repository
 * is checked and committed under this lock. Other edges do not need it: an edge into or out of a repository is added
 * under that repository's lock, so no way in or out can appear during a command.
 */
const GRAPH_LOCK = "graph";

/** Takes the graph lock, and returns a state that has cached nothing from before it. */
export async function lockGraph(session: TrackerSession): Promise<TrackerState> {
  await session.lock({ named: [GRAPH_LOCK] });
  return new TrackerState(session.trx, session.view.repositoryId);
}

/** Collects what a long command's edges need other repositories for, so that those wait only for the command's end. */
export class FarChecks {
  readonly mirrorKeys = new Set<string>();
  readonly cycleChecks: ((graph: TrackerState) => Promise<void>)[] = [];

  /** Call this after the command's last edge. */
  async run(session: TrackerSession, { locks }: EdgeTargets): Promise<void> {
    if (locks && this.mirrorKeys.size > 0) {
      await session.lock(locks);
      await refreshMirrors(session, [...this.mirrorKeys]);
    }
    if (this.cycleChecks.length === 0) return;
    const graph = await lockGraph(session);
    for (const check of this.cycleChecks) await check(graph);
  }
}
