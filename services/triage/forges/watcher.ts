import { sql } from "kysely";
import { Refusal } from "../../../libs/contracts/refusal.js";
import { ForgeError, unless } from "../../../libs/server/forge-api/forge-error.js";
import type { ServiceContext } from "../../../libs/server/runtime/service.js";
import { ifLockIsFree } from "../../../libs/server/sql/advisory-lock.js";
import { backOff } from "../back-off.js";
import { deliver } from "../inbox/items.js";
import type { ForgeRow, TriageDatabase } from "../store/tables.js";
import { COLUMNS } from "../store/tables.js";
import type { TriageStore } from "../store/triage-view.js";
import type { ForgeConnection } from "./connection.js";
import { PendingReads } from "./pending-reads.js";
import { readPending } from "./read-pending.js";

const READS_PER_RUN = 25;
/** Few enough to leave most of GitHub's hourly allowance. */
const RECHECKS_PER_POLL = 3;
const LONGEST_PAUSE_MS = 5 * 60_000;

/** Keeps up with one forge. All that it knows is in the database, so any replica can take the next turn. */
export class ForgeWatcher {
  readonly #context: ServiceContext;
  readonly #store: TriageStore;
  readonly #locks: TriageDatabase;
  readonly #connection: ForgeConnection;
  readonly #pending: PendingReads;
  /** The configured repositories that the forge has been seen to have. */
  readonly #found = new Set<string>();

  /** @param locks Not the store's pool, since a turn holds one of its connections throughout. */
  constructor(context: ServiceContext, store: TriageStore, locks: TriageDatabase, connection: ForgeConnection) {
    this.#context = context;
    this.#store = store;
    this.#locks = locks;
    this.#connection = connection;
    this.#pending = new PendingReads(store.db, connection.name);
  }

  /** Notes where each new repository's backlog ends. A start may bring a new token, so the forge is tried at once. */
  async prepare(): Promise<void> {
    const { name: forge, config } = this.#connection;
    const blank = { login: "", cursor: "", problem: "", rechecked_key: "", paused_until: 0, bad_token_since: 0 };
    await this.#store.db
      .insertInto("forges")
      .values({ ...blank, name: forge, poll_at: 0, failures: 0 })
      .onConflict((conflict) => conflict.column("name").doUpdateSet({ poll_at: 0 }))
      .execute();
    // Forges stamp activity in whole seconds.
    const since = Math.floor(Date.now() / 1000) * 1000;
    await this.#store.db
      .insertInto("watched_repositories")
      .values([...config.repositories.keys()].map((repository) => ({ forge, repository, since })))
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }

  async runOnce(): Promise<void> {
    const state = await this.#load();
    await this.#report(state);
    if (Date.now() < state.paused_until) return;
    const canRead = state.bad_token_since === 0 && (await this.#pending.due(1)).length > 0;
    if (canRead || Date.now() >= state.poll_at) await this.#takeTurn();
  }

  /** One replica at a time, so that an older reading of a thread never follows a newer. */
  async #takeTurn(): Promise<void> {
    await ifLockIsFree(this.#locks, `triage:forge:${this.#connection.name}`, async () => {
      const state = await this.#load();
      if (Date.now() >= Math.max(state.poll_at, state.paused_until)) await this.#poll(state).catch(this.#onFault);
      await this.#readDue().catch(this.#onFault);
    });
  }

  /**
   * Stores, then marks, and only then reads. Marking takes with it whatever has happened since the feed was read, and
   * the later read finds that too.
   */
  async #poll(state: ForgeRow): Promise<void> {
    const { forge, config } = this.#connection;
    const login = await this.#connection.identify();
    await this.#save({ bad_token_since: 0 });
    let [cursor, pauseMs] = [login === state.login ? state.cursor : "", config.poll_interval_ms];
    if (config.poll) {
      const feed = await forge.readFeed(cursor);
      const entries = feed.entries.filter(({ repository }) => config.repositories.has(repository));
      await this.#pending.add(entries.map((entry) => ({ ...entry, entry })));
      for (const entry of entries) if (entry.unread) await forge.markRead(entry).catch(unless("missing"));
      await this.#recheck(state.rechecked_key);
      [cursor, pauseMs] = [feed.cursor, Math.max(pauseMs, feed.pauseMs)];
    }
    await this.#save({ login, cursor, poll_at: Date.now() + pauseMs, failures: 0 });
    await this.#save({ problem: (await this.#checkHomes()) || (await this.#checkRepositories()) });
  }

  /** No feed tells of a withdrawn request, and not all of a merge, so the threads that wait on those are read in turn. */
  async #recheck(after: string): Promise<void> {
    const rows = await this.#store.db
      .selectFrom("threads")
      .select(["key", "thread"])
      .where(sql`thread->>'forge'`, "=", this.#connection.name)
      .where(
        sql<boolean>`thread->>'closed' = 'false' and (waiting_id <> '' or thread @> '{"own": true, "is_pr": true}')`,
      )
      .where("key", ">", after)
      .orderBy("key")
      .limit(RECHECKS_PER_POLL)
      .execute();
    await this.#pending.add(rows.map(({ thread }) => ({ ...thread, isPr: thread.is_pr })));
    await this.#save({ rechecked_key: rows[RECHECKS_PER_POLL - 1]?.key ?? "" });
  }

  async #readDue(): Promise<void> {
    const { name, config } = this.#connection;
    const { paused_until, bad_token_since } = await this.#load();
    if (Date.now() < paused_until || bad_token_since > 0) return;
    const watched = await this.#store.db
      .selectFrom("watched_repositories")
      .select(["repository", "since"])
      .where("forge", "=", name)
      .execute();
    const parts = { store: this.#store, connection: this.#connection, notifiers: this.#context.config.notifiers };
    for (const read of await this.#pending.due(READS_PER_RUN)) {
      const since = watched.find(({ repository }) => repository === read.repository)?.since;
      const isWatched = since !== undefined && config.repositories.has(read.repository);
      try {
        await this.#pending.settle(read, !isWatched || (await readPending(parts, read, since)));
      } catch (err) {
        const stopsAll = err instanceof ForgeError && (err.kind === "bad_token" || err.kind === "rate_limited");
        if (stopsAll || this.#context.closing.aborted) throw err;
        const cause = err instanceof ForgeError || err instanceof Refusal ? err.message : "the log has the cause";
        const problem = `The forge ${name} has news of ${read.key} that Muster keeps trying to read: ${cause.replace(/\.$/, "")}.`;
        this.#context.logger.warn({ err }, problem);
        await this.#pending.postpone(read, problem);
      }
    }
  }

  readonly #onFault = async (error: unknown): Promise<void> => {
    if (!(error instanceof ForgeError)) throw error;
    const { name, config } = this.#connection;
    const now = Date.now();
    if (error.kind === "rate_limited") return this.#save({ paused_until: now + error.retryAfterMs });
    const state = await this.#load();
    const failures = state.failures + 1;
    const poll_at = now + Math.max(config.poll_interval_ms, backOff(failures, LONGEST_PAUSE_MS));
    if (error.kind === "failed" || error.kind === "missing" || error.kind === "not_applicable") {
      return this.#save({
        failures,
        poll_at,
        problem: `The forge ${name} is failing, and Muster keeps trying: ${error.message}.`,
      });
    }
    const fault = error.kind === "bad_token" ? "does not work" : "lacks a right";
    const problem = `The token for the forge ${name} ${fault} (${error.message}): put a good one in ${config.token_env}, and restart Muster.`;
    const bad_token_since = error.kind === "bad_token" ? state.bad_token_since || now : 0;
    await this.#save({ failures, poll_at, problem, bad_token_since });
    if (bad_token_since > 0) await this.#tellOfToken(problem, bad_token_since);
  };

  /** One item for each outage, in the first repository where its reader will see it. */
  async #tellOfToken(summary: string, since: number): Promise<void> {
    const { name, config } = this.#connection;
    for (const repository of config.repositories.keys()) {
      const home = await this.#connection.homeOf(repository).catch(unlessRefused);
      if (!home?.isSeen) continue;
      const content = { kind: "forge", title: `Muster cannot sign in to ${name}`, summary, url: config.url };
      const letter = { account: home.surfaceTo, happening: `token ${name} ${since}`, content };
      return this.#store.systemCommand(home.stream, (session) =>
        deliver(session, [letter], this.#context.config.notifiers),
      );
    }
  }

  /** What is wrong with where the configuration sends this forge's notifications, or nothing. */
  async #checkHomes(): Promise<string> {
    const { name, config } = this.#connection;
    for (const [repository, own] of config.repositories) {
      try {
        if ((await this.#connection.homeOf(repository)).isSeen) continue;
        return `The forge ${name} surfaces to ${config.surface_to}, who cannot see ${own}: use "muster member add".`;
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        if (error.reason !== "repository_not_found") return "";
        return `The forge ${name} is tied to ${own}, which does not exist: create it with "muster init".`;
      }
    }
    return "";
  }

  /** A name that is misspelt would otherwise only mean that nothing is ever heard. */
  async #checkRepositories(): Promise<string> {
    const { name, config, forge } = this.#connection;
    for (const repository of config.repositories.keys()) {
      if (!this.#found.has(repository) && !(await forge.hasRepository(repository)))
        return `The forge ${name} has no repository ${repository} that its token can see: correct the name, or give the account access.`;
      this.#found.add(repository);
    }
    return "";
  }

  async #report({ problem, paused_until }: ForgeRow): Promise<void> {
    const { name, config, webhookSecret } = this.#connection;
    const { health, logger } = this.#context;
    const variable = config.webhook_secret_env;
    const problems = {
      connection: problem,
      limit:
        Date.now() < paused_until &&
        `The forge ${name} has limited Muster's calls until ${new Date(paused_until).toISOString()}.`,
      reads: await this.#pending.problem(),
      secret:
        variable && !webhookSecret && `The forge ${name} cannot send webhooks: set ${variable}, and restart Muster.`,
    };
    for (const [kind, sentence] of Object.entries(problems)) {
      if (!sentence) health.resolve(`forge ${name} ${kind}`);
      else if (health.report(`forge ${name} ${kind}`, sentence)) logger.warn(sentence);
    }
  }

  #load(): Promise<ForgeRow> {
    return this.#store.db
      .selectFrom("forges")
      .select(COLUMNS.forges)
      .where("name", "=", this.#connection.name)
      .executeTakeFirstOrThrow();
  }

  async #save(change: Partial<ForgeRow>): Promise<void> {
    await this.#store.db.updateTable("forges").set(change).where("name", "=", this.#connection.name).execute();
  }
}

/** The gateway starts last, and a repository may not have been created yet. The next poll asks again. */
function unlessRefused(error: unknown): undefined {
  if (error instanceof Refusal) return undefined;
  throw error;
}
