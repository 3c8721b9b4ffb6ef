import { isDeepStrictEqual } from "node:util";
import { type RawBuilder, sql, type Transaction } from "kysely";
import type { Edge, Event } from "../../../libs/contracts/index.js";
import type { EventStore } from "../../../libs/server/event-store/event-store.js";
import type { Session } from "../../../libs/server/event-store/session.js";
import type { View, Views } from "../../../libs/server/event-store/views.js";
import { asOneStatement, insertRows } from "../../../libs/server/sql/row-statements.js";
import { historyOf } from "../model/history/entries.js";
import { farStateOf } from "../model/readiness/decide-mirror.js";
import { targetKeyOf } from "../model/rows/keys.js";
import { type Fact, factOf } from "../model/tracker-event.js";
import { Shortlist } from "./caches/claim-candidates.js";
import { edgesOf, projectEdges } from "./projections/edges.js";
import { projectFleet } from "./projections/fleet.js";
import { GraphChange, type NodeChange } from "./projections/graph-change.js";
import { projectIssue } from "./projections/issues.js";
import { projectMemory } from "./projections/memories.js";
import { projectSettings } from "./projections/settings.js";
import { projectTag } from "./projections/tags.js";
import { Reader } from "./reader.js";
import { HISTORY_COLUMNS, type HistoryRow, type IssueRow, type TrackerTables, VERSIONED_TABLES } from "./tables.js";
import { TrackerState } from "./tracker-state.js";

export type TrackerStore = EventStore<TrackerTables, TrackerView>;
export type TrackerSession = Session<TrackerTables, TrackerView>;

/** The present state of one repository, which events are folded into. */
export class TrackerView extends TrackerState implements View {
  readonly shortlist = new Shortlist();
  #history: HistoryRow[] = [];
  /** Issues whose mirrors in other repositories, if there are any, are out of date. */
  readonly #moved = new Set<string>();
  #turnedReady: Set<string> | undefined;

  async apply(event: Event): Promise<void> {
    const fact = factOf(event, this.repositoryId);
    const before = fact.issueKey ? await this.issues.get(fact.issueKey) : undefined;
    const graph = new GraphChange(this, fact.position);
    await projectIssue(this, graph, fact);
    await projectEdges(this, graph, fact);
    await projectSettings(this, graph, fact);
    await projectMemory(this, fact);
    await projectTag(this, fact);
    await this.#note(await graph.settle(), fact);
    // A job follows its issue as that has settled, and then has its own say in whether the issue is ready.
    const held = await projectFleet(this, fact, before);
    if (held) {
      const change = new GraphChange(this, fact.position);
      change.update(held);
      await this.#note(await change.settle(), fact);
    }
    for (const entry of historyOf(fact, before)) this.#history.push(entry);
  }

  async expect(events: readonly Event[]): Promise<void> {
    const facts = events.map((event) => factOf(event, this.repositoryId));
    await this.prefetch(
      facts.flatMap(({ issueKey }) => issueKey ?? []),
      facts.flatMap((fact) => Object.values(edgesOf(fact)).flat()),
    );
  }

  /** Loads in a few queries what events about these issues and edges would otherwise load one by one. */
  async prefetch(issueKeys: readonly string[], edges: readonly Edge[]): Promise<void> {
    await this.issues.load([...issueKeys, ...edges.map((edge) => targetKeyOf(this.repositoryId, edge))]);
    const nodes = issueKeys.map((key) => this.node(key));
    const existing = nodes.filter(({ version }) => version > 0).map(({ key }) => key);
    this.texts.expect(existing);
    this.words.expect(existing);
    await this.records.load(existing);
    await this.neighbours(
      nodes.filter(({ version }) => version === 0),
      "in",
    );
  }

  /** Runs `step`, and gives the issues that it made ready, in the order of ready work. */
  async readiedBy(step: () => Promise<void>): Promise<IssueRow[]> {
    const keys = new Set<string>();
    this.#turnedReady = keys;
    await step();
    this.#turnedReady = undefined;
    return [...keys]
      .map((key) => this.node(key))
      .filter(({ ready }) => ready)
      .sort((a, b) => (a.rank < b.rank ? -1 : 1));
  }

  takeWrites(): RawBuilder<unknown>[] {
    const { repositories, idCounters, issues, texts, words, edges, records, memories, tags, jobs, runs } = this;
    const caches = [repositories, idCounters, issues, texts, words, edges, records, memories, tags, jobs, runs];
    const writes = caches.flatMap((rows) => rows.takeWrites());
    if (this.#history.length > 0)
      writes.push(insertRows({ name: "history", columns: HISTORY_COLUMNS }, this.#history.splice(0)));
    if (this.#moved.size > 0) {
      writes.push(
        sql`insert into stale_mirrors (mirror_key) select key from issues where far_key = any(${[...this.#moved]})`,
      );
    }
    this.#moved.clear();
    return asOneStatement(writes);
  }

  /** Keeps the counts, and notes what others need to hear of. */
  async #note(changes: readonly NodeChange[], fact: Fact): Promise<void> {
    const repository = await this.repository();
    const counts = { ...repository };
    for (const { before, after } of changes) {
      this.shortlist.note(after);
      if (before.live) counts[before.category] -= 1;
      if (after.live) counts[after.category] += 1;
      counts.ready += Number(after.ready) - Number(before.ready);
      if (after.ready && !before.ready) this.#turnedReady?.add(after.key);
      // A source's edge can point at an item before it is there.
      const mayBeMirrored = before.version > 0 || after.origin !== null;
      if (mayBeMirrored && !isDeepStrictEqual(farStateOf(before), farStateOf(after))) this.#moved.add(after.key);
    }
    const kept = ["open", "in_progress", "closed", "ready"] as const;
    if (kept.some((count) => counts[count] !== repository[count])) this.repositories.put(counts, fact.position);
  }
}

export const trackerViews: Views<TrackerTables, TrackerView> = {
  open: (trx, repositoryId) => new TrackerView(new Reader(trx), repositoryId),
  clear: clearViews,
};

async function clearViews(trx: Transaction<TrackerTables>, repositoryId: string): Promise<void> {
  // The range narrows the search to keys that start with the id, mirrors' included.
  const pastMirrors = `${repositoryId}?`;
  for (const table of VERSIONED_TABLES.flatMap((name) => [name, `${name}_past`])) {
    await sql`
      delete from ${sql.table(table)}
      where key >= ${repositoryId} and key < ${pastMirrors} and repository_id = ${repositoryId}`.execute(trx);
  }
  await trx.deleteFrom("history").where("repository_id", "=", repositoryId).execute();
}
