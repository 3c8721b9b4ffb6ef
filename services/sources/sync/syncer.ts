import { createHash } from "node:crypto";
import { sql } from "kysely";
import { SourcedIssueServiceDefinition } from "../../../libs/contracts/internal.js";
import type { SourceConfig } from "../../../libs/server/config/sources.js";
import type { Follower } from "../../../libs/server/event-store/follower.js";
import type { StreamName } from "../../../libs/server/event-store/session.js";
import type { ServiceContext } from "../../../libs/server/runtime/service.js";
import { openBackend } from "../kinds/open-backend.js";
import { ofSource } from "../store/conditions.js";
import type { SourceRow, SourceTables } from "../store/tables.js";
import { SOURCE_COLUMNS } from "../store/tables.js";
import type { SourceStore } from "../store/view.js";
import { hasNewWrites, performWrites } from "../write-back/perform-writes.js";
import { removal } from "./decide.js";
import { deliver, redeliverCrossings, type Tracker } from "./deliver.js";
import { failureOf } from "./failure.js";
import { type Counts, readSource } from "./read-source.js";
import { type Ledger, record, updateState } from "./record.js";
import type { Repositories } from "./repositories.js";
import { isFullReadDue, isReadDue } from "./schedule.js";
import { SourceLocks } from "./source-locks.js";

/** What one turn does. Each starts with the writes that are waiting. */
type Turn = { readonly read: "none" | "changes" | "all"; readonly resumes: boolean };

const fingerprintOf = (value: unknown): string =>
  createHash("sha256").update(JSON.stringify(value)).digest("base64url");

/** Runs the sources: writes back, reads, and hands the result to the tracker. One source's failure is its own. */
export class Syncer {
  readonly #context: ServiceContext;
  readonly #store: SourceStore;
  readonly #repositories: Repositories;
  readonly #deeds: Follower<SourceTables>;
  readonly #tracker: Tracker;
  readonly #locks: SourceLocks;

  /** @param deeds Queues what is to be written back. */
  constructor(context: ServiceContext, store: SourceStore, repositories: Repositories, deeds: Follower<SourceTables>) {
    this.#context = context;
    this.#store = store;
    this.#repositories = repositories;
    this.#deeds = deeds;
    this.#tracker = context.bus.client("tracker-projection", SourcedIssueServiceDefinition);
    this.#locks = new SourceLocks(store.db);
  }

  /** Does whatever is due for one source, unless another replica is at it. */
  async runOnce(source: string, config: SourceConfig): Promise<void> {
    const stream = await this.#repositories.find(config.repository);
    if (!stream) return;
    const ledger = this.#ledger(source, stream);
    if (!(await this.#dueTurn(ledger, config))) return;
    await this.#locks.ifFree(source, async () => {
      const turn = await this.#dueTurn(ledger, config);
      if (turn) await this.#take(ledger, config, turn);
    });
  }

  /** Syncs a source at once, as far as it can be synced. */
  syncNow(
    source: string,
    config: SourceConfig,
    stream: StreamName,
    { incremental, signal }: { incremental: boolean; signal: AbortSignal },
  ): Promise<Counts> {
    const turn: Turn = { read: incremental ? "changes" : "all", resumes: incremental };
    return this.#locks.whenFree(source, signal, () => this.#take(this.#ledger(source, stream), config, turn));
  }

  /** Deletes all that a source has left in a repository, and gives the number of its items. */
  forget(source: string, stream: StreamName, signal: AbortSignal): Promise<number> {
    const ledger = this.#ledger(source, stream);
    const { db } = this.#store;
    return this.#locks.whenFree(source, signal, async () => {
      const refs = await db.selectFrom("items").select(["kind", "id"]).where(ofSource(ledger)).execute();
      await record(
        ledger,
        refs.map((ref) => removal(source, ref)),
      );
      await deliver(ledger, this.#tracker, { elsewhere: new Map(), namesProjects: false }, signal);
      for (const table of ["pending_writes", "sources"] as const)
        await db.deleteFrom(table).where(ofSource(ledger)).execute();
      return refs.length;
    });
  }

  #ledger(source: string, stream: StreamName): Ledger {
    return { store: this.#store, stream, repository_id: stream.id, source };
  }

  async #dueTurn(ledger: Ledger, config: SourceConfig): Promise<Turn | undefined> {
    const { health } = this.#context;
    const state = await this.#store.db
      .selectFrom("sources")
      .select(SOURCE_COLUMNS)
      .where(ofSource(ledger))
      .executeTakeFirst();
    if (state?.error)
      health.report(`source ${ledger.source}`, `The source ${ledger.source} is failing: see "muster source list".`);
    else health.resolve(`source ${ledger.source}`);

    const now = Date.now();
    if (state?.fingerprint !== this.#fingerprint(config)) return { read: "all", resumes: false };
    if (now < state.paused_until) return undefined;
    if (isReadDue(state, config, now))
      return { read: isFullReadDue(state, config, now) ? "all" : "changes", resumes: true };
    return config.write_back && (await hasNewWrites(ledger)) ? { read: "none", resumes: false } : undefined;
  }

  async #take(ledger: Ledger, config: SourceConfig, { read, resumes }: Turn): Promise<Counts> {
    const { config: operator, settings, env, closing: signal, logger } = this.#context;
    const { source } = ledger;
    const counts = { created: 0, updated: 0, deleted: 0 };
    const state = await this.#enrol(ledger, config);
    const open = (): ReturnType<typeof openBackend> =>
      openBackend(source, config, { sources: operator.sources, configFile: settings.configFile, env, signal });
    try {
      if (config.write_back) {
        // A read must not mistake an item for untouched that has just been closed in Muster.
        await this.#deeds.catchUp(ledger.repository_id);
        await performWrites(ledger, { open, retries: read !== "none", logger, signal });
      }
      if (read === "none") return counts;
      const isFull = read === "all" || state.full_read_at === 0;
      const graceMs = "delete_after" in config ? config.delete_after : 0;
      // What was read before a failure is true all the same.
      await readSource(ledger, { backend: open(), state, isFull, resumes, graceMs, signal, counts }).finally(() =>
        this.#deliver(ledger, state),
      );
      await updateState(ledger, { succeeded_at: Date.now(), error: "", paused_until: 0 });
    } catch (error) {
      signal.throwIfAborted();
      const { problem, pauseMs } = failureOf(error, logger, source);
      if (problem !== state.error) logger.warn({ source, problem }, "a source cannot be synced");
      await updateState(ledger, { failed_at: Date.now(), error: problem, paused_until: Date.now() + pauseMs });
    }
    return counts;
  }

  async #deliver(ledger: Ledger, state: SourceRow): Promise<void> {
    const elsewhere = new Map<string, StreamName>();
    for (const [source, { repository }] of Object.entries(this.#context.config.sources)) {
      const stream = await this.#repositories.find(repository);
      if (stream && stream.id !== ledger.repository_id) elsewhere.set(source, stream);
    }
    const routes = fingerprintOf([...elsewhere]);
    if (routes !== state.routes) {
      await redeliverCrossings(ledger);
      await updateState(ledger, { routes });
    }
    const placing = { elsewhere, namesProjects: state.kind === "markdown" };
    await deliver(ledger, this.#tracker, placing, this.#context.closing);
  }

  /** Gives the source's state, which starts over if its settings have changed. */
  async #enrol(ledger: Ledger, config: SourceConfig): Promise<SourceRow> {
    const { repository_id, source, stream } = ledger;
    const fingerprint = this.#fingerprint(config);
    const fresh = { kind: config.kind, fingerprint, read_at: 0, full_read_at: 0, progress: null, paused_until: 0 };
    const blank = {
      repository: stream.full_name,
      routes: "",
      faults: sql<never>`'[]'`,
      succeeded_at: 0,
      failed_at: 0,
      error: "",
    };
    const { db } = this.#store;
    await db
      .insertInto("sources")
      .values({ repository_id, source, ...fresh, ...blank, write_back_since: config.write_back ? Date.now() : null })
      .onConflict((conflict) =>
        conflict
          .columns(["source", "repository_id"])
          .doUpdateSet(fresh)
          .where("sources.fingerprint", "<>", fingerprint),
      )
      .execute();
    return db.selectFrom("sources").select(SOURCE_COLUMNS).where(ofSource(ledger)).executeTakeFirstOrThrow();
  }

  /** The other sources count too, since an edge may lead into one. */
  #fingerprint(config: SourceConfig): string {
    return fingerprintOf([config, this.#context.config.sources]);
  }
}
