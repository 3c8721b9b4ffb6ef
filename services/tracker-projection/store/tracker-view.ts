import { isDeepStrictEqual } from "node:util";
import { type RawBuilder, sql, type Transaction } from "kysely";
import type { EventBody } from "../../../libs/contracts/event-body.js";
import type { Edge, Event } from "../../../libs/contracts/index.js";
import type { EventStore } from "../../../libs/server/event-store/event-store.js";
import type { Session } from "../../../libs/server/event-store/session.js";
import type { View, Views } from "../../../libs/server/event-store/views.js";
import { asOneStatement, insertRows } from "../../../libs/server/sql/row-statements.js";
import { historyOf } from "../model/history/entries.js";
import { decideEpicEnd, type LastWork, lastWorkEnded } from "../model/plans/decide-epic.js";
import { farStateOf } from "../model/readiness/decide-mirror.js";
import type { HistoryRow } from "../model/rows/history.js";
import type { IssueRow } from "../model/rows/issue.js";
import { keyRange, targetKeyOf } from "../model/rows/keys.js";
import { type TrackerEvent, toTrackerEvent } from "../model/tracker-event.js";
import { ClaimCandidates } from "./caches/claim-candidates.js";
import { projectCommentChange } from "./projections/comments.js";
import { edgesOf, projectEdges } from "./projections/edges.js";
import { projectFleet } from "./projections/fleet.js";
import { GraphChange, type NodeChange } from "./projections/graph-change.js";
import { projectIssue } from "./projections/issues.js";
import { projectMemory } from "./projections/memories.js";
import { projectPlan } from "./projections/plans.js";
import { projectSettings } from "./projections/settings.js";
import { projectTag } from "./projections/tags.js";
import {
  EXTRA_WORD_COLUMNS,
  HISTORY_COLUMNS,
  PAST_EXPIRY_COLUMNS,
  type TrackerTables,
  VERSIONED_TABLES,
} from "./tables.js";
import { TrackerState } from "./tracker-state.js";

export type TrackerStore = EventStore<TrackerTables, TrackerView>;
export type TrackerSession = Session<TrackerTables, TrackerView>;

/** The current state of one repository. Each appended event is applied to it. */
export class TrackerView extends TrackerState implements View {
  readonly claimCandidates = new ClaimCandidates();
  #history: HistoryRow[] = [];
  /** The keys of changed issues whose mirrors in other repositories, if they have any, need an update. */
  readonly #stale = new Set<string>();
  #madeReady: Set<string> | undefined;
  /** The epics whose last work has ended during this command, by their keys. */
  readonly #finishedEpics = new Map<string, LastWork>();

  async apply(stored: Event): Promise<void> {
    const event = toTrackerEvent(stored, this.repositoryId);
    const before = event.issueKey ? await this.issues.get(event.issueKey) : undefined;
    const graph = new GraphChange(this, event.position);
    await projectIssue(this, graph, event);
    await projectCommentChange(this, event);
    await projectEdges(this, graph, event);
    await projectSettings(this, graph, event);
    await projectMemory(this, event);
    await projectTag(this, event);
    await projectPlan(this, event);
    await this.#recordChanges(await graph.settle(), event);
    // A job reacts to its issue's final state, and the job's new state may in turn change whether the issue is ready.
    const withNewJob = await projectFleet(this, event, before);
    if (withNewJob) {
      const change = new GraphChange(this, event.position);
      change.update(withNewJob);
      await this.#recordChanges(await change.settle(), event);
    }
    for (const entry of historyOf(event, before)) this.#history.push(entry);
  }

  deferLoad(): Promise<void> {
    return this.loader.deferPending();
  }

  async expect(events: readonly Event[]): Promise<void> {
    const trackerEvents = events.map((event) => toTrackerEvent(event, this.repositoryId));
    await this.prefetch(
      trackerEvents.flatMap(({ issueKey }) => issueKey ?? []),
      trackerEvents.flatMap((event) => Object.values(edgesOf(event)).flat()),
    );
  }

  /** Loads, in a few queries, the rows that events about these issues and edges would otherwise load one at a time. */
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

  /** Runs `step`, and returns the issues that became ready during it, sorted by rank. */
  async madeReadyBy(step: () => Promise<void>): Promise<IssueRow[]> {
    const keys = new Set<string>();
    this.#madeReady = keys;
    await step();
    this.#madeReady = undefined;
    return [...keys]
      .map((key) => this.node(key))
      .filter(({ ready }) => ready)
      .sort((a, b) => (a.rank < b.rank ? -1 : 1));
  }

  /** An epic that closes can finish the epic above it, which the next call then returns. */
  async takeFollowUps(): Promise<EventBody[]> {
    if (this.#finishedEpics.size === 0) return [];
    const epics = [...this.#finishedEpics];
    this.#finishedEpics.clear();
    const { settings } = await this.repository();
    return epics.flatMap(([key, lastWork]) => decideEpicEnd(this.node(key), lastWork, settings));
  }

  takeWrites(): RawBuilder<unknown>[] {
    const { repositories, idCounters, issues, texts, words, edges, records, memories, tags, jobs, runs } = this;
    const caches = [repositories, idCounters, issues, texts, words, edges, records, memories, tags, jobs, runs];
    const writes = [...caches, this.plans].flatMap((rows) => rows.takeWrites());
    if (this.#history.length > 0)
      writes.push(insertRows({ name: "history", columns: HISTORY_COLUMNS }, this.#history.splice(0)));
    if (this.newExtraWords.length > 0) {
      const table = { name: "extra_words", columns: EXTRA_WORD_COLUMNS };
      writes.push(sql`${insertRows(table, this.newExtraWords.splice(0))} on conflict do nothing`);
    }
    if (this.newPastExpiries.length > 0)
      writes.push(insertRows({ name: "past_expiries", columns: PAST_EXPIRY_COLUMNS }, this.newPastExpiries.splice(0)));
    if (this.#stale.size > 0) {
      writes.push(
        sql`insert into stale_mirrors (mirror_key) select key from issues where far_key = any(${[...this.#stale]})`,
      );
    }
    this.#stale.clear();
    return asOneStatement(writes);
  }

  /** Updates the repository's counts, and records which issues became ready and which mirrors became stale. */
  async #recordChanges(changes: readonly NodeChange[], event: TrackerEvent): Promise<void> {
    const repository = await this.repository();
    const counts = { ...repository };
    for (const { before, after } of changes) {
      this.claimCandidates.onChange(after);
      if (before.live) counts[before.category] -= 1;
      if (after.live) counts[after.category] += 1;
      counts.ready += Number(after.ready) - Number(before.ready);
      if (after.ready && !before.ready) this.#madeReady?.add(after.key);
      const lastWork = lastWorkEnded(before, after);
      // An import brings each epic in the state that its file has.
      if (lastWork && event.body.$case !== "issue_imported") this.#finishedEpics.set(after.key, lastWork);
      // A new issue can have a mirror only if it is synced, since a source's edge may point at an item before it
      // exists.
      const mayBeMirrored = before.version > 0 || after.origin !== null;
      if (mayBeMirrored && !isDeepStrictEqual(farStateOf(before), farStateOf(after))) this.#stale.add(after.key);
    }
    const countNames = ["open", "in_progress", "closed", "ready"] as const;
    if (countNames.some((count) => counts[count] !== repository[count])) this.repositories.put(counts, event.position);
  }
}

export const trackerViews: Views<TrackerTables, TrackerView> = {
  open: (trx, repositoryId) => new TrackerView(trx, repositoryId),
  clear: clearViews,
};

async function clearViews(trx: Transaction<TrackerTables>, repositoryId: string): Promise<void> {
  // The key range lets the primary key's index be used. In ASCII, `?` sorts after both the `/` and the `>` of a key.
  const upperBound = `${repositoryId}?`;
  for (const table of VERSIONED_TABLES.flatMap((name) => [name, `${name}_past`])) {
    await sql`
      delete from ${sql.table(table)}
      where key >= ${repositoryId} and key < ${upperBound} and repository_id = ${repositoryId}`.execute(trx);
  }
  const { after, before } = keyRange(repositoryId);
  await sql`delete from past_expiries where key >= ${after} and key < ${before}`.execute(trx);
  for (const table of ["history", "extra_words"] as const)
    await trx.deleteFrom(table).where("repository_id", "=", repositoryId).execute();
}
