import { createHash } from "node:crypto";
import { sql } from "kysely";
import { SourcedIssueServiceDefinition } from "../../../../libs/contracts/internal.js";
import type { SourceConfig } from "../../../../libs/server/config/sources.js";
import type { Follower } from "../../../../libs/server/event-store/follower.js";
import type { StreamName } from "../../../../libs/server/event-store/session.js";
import type { Credential } from "../../../../libs/server/forge-api/credential.js";
import type { AssertLocked } from "../../../../libs/server/sql/advisory-lock.js";
import type { Backend } from "../../backends/backend.js";
import { failureOf } from "../../backends/failure.js";
import { openBackend } from "../../backends/open-backend.js";
import { dueRead } from "../../model/decide-sync.js";
import { ofSource } from "../../store/conditions.js";
import { readState, recordRemovals, type ScopedStore, storedRefs, updateState } from "../../store/scoped-store.js";
import { SourceLocks } from "../../store/source-locks.js";
import { SOURCE_COLUMNS, type SourceKey, type SourceRow, type SourceTables } from "../../store/tables.js";
import type { SourcesContext } from "../context.js";
import { hasNewWrites, performWrites } from "../write-back/perform-writes.js";
import { deliver, requeueCrossSourceEdges, type Tracker } from "./deliver.js";
import { type Counts, readSource } from "./read-source.js";
import { SharedWork } from "./shared-work.js";

/** What one sync reads, after it has written back. `resumes` lets it continue an interrupted read. */
type SyncPlan = { readonly read: "none" | "changes" | "all"; readonly resumes: boolean };

const fingerprintOf = (value: unknown): string =>
  createHash("sha256").update(JSON.stringify(value)).digest("base64url");

/** Syncs sources: writes back, reads, and delivers the changes to the tracker. One source's failure stops no other. */
export class Syncer {
  readonly #tracker: Tracker;
  readonly #locks: SourceLocks;
  readonly #requestedSyncs = new SharedWork<Counts>();
  readonly #credentials = new Map<string, Credential>();

  /** @param writeQueuer The follower that queues the tracker's events to be written back. */
  constructor(
    private readonly context: SourcesContext,
    private readonly writeQueuer: Follower<SourceTables>,
  ) {
    this.#tracker = context.bus.client("tracker-projection", SourcedIssueServiceDefinition);
    this.#locks = new SourceLocks(context.store.db);
  }

  /** Does whatever is due for one source, unless another replica is syncing it. */
  async runOnce(source: string, config: SourceConfig): Promise<void> {
    const found = await this.context.findRepository(config.repository);
    if (!found || found.archived) return this.context.health.resolve(`source ${source}`);
    const key = { repository_id: found.stream.id, source };
    if (!(await this.#duePlan(key, config))) return;
    await this.#locks.ifFree(source, async (assertLocked) => {
      const plan = await this.#duePlan(key, config);
      if (plan) await this.#sync(this.#scope(source, found.stream, assertLocked), config, plan);
    });
  }

  /**
   * Syncs a source now. A failure is stored in the source's state, and is not thrown. Callers that have to wait share
   * the next sync, since the lock has no queue and one of many callers could wait for ever.
   */
  syncNow(source: string, config: SourceConfig, stream: StreamName, incremental: boolean): Promise<Counts> {
    const plan: SyncPlan = { read: incremental ? "changes" : "all", resumes: incremental };
    return this.#requestedSyncs.join(`${stream.id} ${source} ${plan.read}`, (begin) =>
      this.#locks.whenFree(source, this.context.closing, (assertLocked) => {
        begin();
        return this.#sync(this.#scope(source, stream, assertLocked), config, plan);
      }),
    );
  }

  /** Deletes a source's items and state from a repository, and returns the number of items. */
  forget(source: string, stream: StreamName, signal: AbortSignal): Promise<number> {
    const { db } = this.context.store;
    return this.#locks.whenFree(source, signal, async (assertLocked) => {
      const scope = this.#scope(source, stream, assertLocked);
      const refs = await storedRefs(scope);
      await recordRemovals(scope, refs);
      await deliver(scope, this.#tracker, { elsewhere: new Map(), namesProjects: false }, signal);
      for (const table of ["pending_writes", "sources"] as const)
        await db.deleteFrom(table).where(ofSource(scope)).execute();
      return refs.length;
    });
  }

  #scope(source: string, stream: StreamName, assertLocked: AssertLocked): ScopedStore {
    return { store: this.context.store, stream, repository_id: stream.id, source, assertLocked };
  }

  async #duePlan(key: SourceKey, config: SourceConfig): Promise<SyncPlan | undefined> {
    const { health, store } = this.context;
    const state = await readState(store.db, key);
    if (state?.error)
      health.report(`source ${key.source}`, `The source ${key.source} is failing: see "muster source list".`);
    else health.resolve(`source ${key.source}`);

    const now = Date.now();
    if (state?.fingerprint !== this.#fingerprint(config)) return { read: "all", resumes: false };
    if (now < state.paused_until) return undefined;
    const read = dueRead(state, config, now);
    if (read) return { read, resumes: true };
    return config.write_back && (await hasNewWrites(store.db, key)) ? { read: "none", resumes: false } : undefined;
  }

  async #sync(scope: ScopedStore, config: SourceConfig, { read, resumes }: SyncPlan): Promise<Counts> {
    const { closing: signal, logger } = this.context;
    const { source } = scope;
    const counts = { created: 0, updated: 0, deleted: 0 };
    const state = await this.#prepareState(scope, config);
    // A sync that a person asks for waits out a rate limit too. The stored error says so.
    if (Date.now() < state.paused_until) return counts;
    const open = (): Backend => openBackend(source, config, this.context, this.#credentials);
    try {
      if (config.write_back) {
        // Pending writes go first, or the read would see an item as open that has just been closed in Muster.
        await this.writeQueuer.catchUp(scope.repository_id);
        await performWrites(scope, { open, retries: read !== "none", logger, signal });
      }
      if (read === "none") return counts;
      const isFull = read === "all" || state.full_read_at === 0;
      const deleteAfterMs = "delete_after" in config ? config.delete_after : 0;
      // Items that were read before a failure are delivered too.
      await readSource(scope, { backend: open(), state, isFull, resumes, deleteAfterMs, signal, counts }).finally(() =>
        this.#deliver(scope, state),
      );
      await updateState(scope, { succeeded_at: Date.now(), error: "", paused_until: 0 });
    } catch (error) {
      signal.throwIfAborted();
      const { problem, pauseMs } = failureOf(error, logger, source);
      if (problem !== state.error) logger.warn({ source, problem }, "a source cannot be synced");
      await updateState(scope, { failed_at: Date.now(), error: problem, paused_until: Date.now() + pauseMs });
    }
    return counts;
  }

  async #deliver(scope: ScopedStore, state: SourceRow): Promise<void> {
    const elsewhere = new Map<string, StreamName>();
    for (const [source, { repository }] of Object.entries(this.context.config.sources)) {
      const stream = (await this.context.findRepository(repository))?.stream;
      if (stream && stream.id !== scope.repository_id) elsewhere.set(source, stream);
    }
    const routes = fingerprintOf([...elsewhere]);
    if (routes !== state.routes) {
      await requeueCrossSourceEdges(scope);
      await updateState(scope, { routes });
    }
    const routing = { elsewhere, namesProjects: state.kind === "markdown" };
    await deliver(scope, this.#tracker, routing, this.context.closing);
  }

  /** Returns the source's state. The state is created if it is new, and reset if the settings have changed. */
  async #prepareState(scope: ScopedStore, config: SourceConfig): Promise<SourceRow> {
    const { repository_id, source, stream } = scope;
    const fingerprint = this.#fingerprint(config);
    const fresh = { kind: config.kind, fingerprint, read_at: 0, full_read_at: 0, progress: null, paused_until: 0 };
    const blank = { routes: "", faults: sql<never>`'[]'`, succeeded_at: 0, failed_at: 0, error: "" };
    const write_back_since = config.write_back ? Date.now() : null;
    const { db } = this.context.store;
    await db
      .insertInto("sources")
      .values({ repository_id, source, repository: stream.full_name, ...fresh, ...blank, write_back_since })
      .onConflict((conflict) =>
        conflict
          .columns(["source", "repository_id"])
          .doUpdateSet(fresh)
          .where("sources.fingerprint", "<>", fingerprint),
      )
      .execute();
    return db.selectFrom("sources").select(SOURCE_COLUMNS).where(ofSource(scope)).executeTakeFirstOrThrow();
  }

  /** The hash covers the other sources' settings too, because an edge may point into another source. */
  #fingerprint(config: SourceConfig): string {
    return fingerprintOf([config, this.context.config.sources]);
  }
}
