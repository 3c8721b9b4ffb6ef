import { sql } from "kysely";
import { Refusal } from "../../../../libs/contracts/refusal.js";
import { ForgeError, unless } from "../../../../libs/server/forge-api/forge-error.js";
import { type AssertLocked, ifLockIsFree } from "../../../../libs/server/sql/advisory-lock.js";
import type { ForgeConnection } from "../../forge-clients/connection.js";
import { itemIdOf } from "../../model/decide-inbox.js";
import { forgeBackoff, PendingReads } from "../../store/pending-reads.js";
import { type ForgeState, IS_FOLLOWED } from "../../store/tables.js";
import type { TriageContext } from "../context.js";
import { addItems } from "../inbox/add-items.js";
import { readPending } from "./read-pending.js";

const READS_PER_RUN = 25;
/** The number is low, so that most of GitHub's hourly rate limit stays free. */
const RECHECKS_PER_POLL = 3;

/** Polls one forge and reads its changed threads. Its progress is in the database, so any replica can continue. */
export class ForgeWatcher {
  readonly #pending: PendingReads;
  /** The configured repositories that are known to exist on the forge. */
  readonly #found = new Set<string>();

  constructor(
    private readonly context: TriageContext,
    private readonly connection: ForgeConnection,
  ) {
    this.#pending = new PendingReads(context.store.db, connection.name);
  }

  /** Records when Muster began to watch each repository. It polls at once, since a restart may bring a new token. */
  async prepare(): Promise<void> {
    const { name: forge, config } = this.connection;
    const blank = { login: "", cursor: "", problem: "", rechecked_key: "", paused_until: 0, bad_token_since: 0 };
    await this.context.store.db
      .insertInto("forges")
      .values({ ...blank, name: forge, poll_at: 0, failures: 0 })
      .onConflict((conflict) => conflict.column("name").doUpdateSet({ poll_at: 0 }))
      .execute();
    // Forges' timestamps are in whole seconds.
    const since = Math.floor(Date.now() / 1000) * 1000;
    await this.context.store.db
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
    if (!canRead && Date.now() < state.poll_at) return;
    // Only one replica reads at a time, so that an older read of a thread is never stored after a newer one.
    await ifLockIsFree(this.context.sideDb, `triage:forge:${this.connection.name}`, async (assertLocked) => {
      const state = await this.#load();
      if (Date.now() >= Math.max(state.poll_at, state.paused_until)) await this.#poll(state).catch(this.#onError);
      await this.#readDue(assertLocked).catch(this.#onError);
    });
  }

  /**
   * Queues the feed's entries and then marks them read. Marking also hides any activity since the feed was fetched, so
   * the threads are read only afterwards, which finds that activity too.
   */
  async #poll(state: ForgeState): Promise<void> {
    const { forge, config } = this.connection;
    const login = await this.connection.identify();
    await this.#save({ bad_token_since: 0 });
    let [cursor, pauseMs] = [login === state.login ? state.cursor : "", config.poll_interval_ms];
    if (config.poll) {
      const feed = await forge.readFeed(cursor, [...config.repositories.keys()]);
      const entries = feed.entries.filter(({ repository }) => config.repositories.has(repository));
      await this.#pending.add(entries.map((entry) => ({ ...entry, entry })));
      await this.#pending.add(feed.changed ?? []);
      for (const entry of entries) if (entry.unread) await forge.markRead(entry).catch(unless("missing"));
      [cursor, pauseMs] = [feed.cursor, Math.max(pauseMs, feed.pauseMs)];
    }
    await this.#recheck(state.rechecked_key);
    await this.#save({ login, cursor, poll_at: Date.now() + pauseMs, failures: 0 });
    await this.#save({ problem: (await this.#checkDestinations()) || (await this.#checkRepositories()) });
  }

  /**
   * Feeds omit withdrawn requests, checks, conflicts and pushes, and a webhook can be lost. So the threads that depend
   * on those are read again in rotation.
   */
  async #recheck(after: string): Promise<void> {
    const rows = await this.context.store.db
      .selectFrom("threads")
      .select(["key", "thread"])
      .where(sql`thread->>'forge'`, "=", this.connection.name)
      .where(IS_FOLLOWED)
      .where("key", ">", after)
      .orderBy("key")
      .limit(RECHECKS_PER_POLL)
      .execute();
    await this.#pending.add(rows.map(({ thread }) => ({ ...thread, isPr: thread.is_pr })));
    await this.#save({ rechecked_key: rows[RECHECKS_PER_POLL - 1]?.key ?? "" });
  }

  async #readDue(assertLocked: AssertLocked): Promise<void> {
    const { name, config } = this.connection;
    const { paused_until, bad_token_since } = await this.#load();
    if (Date.now() < paused_until || bad_token_since > 0) return;
    const watched = await this.context.store.db
      .selectFrom("watched_repositories")
      .select(["repository", "since"])
      .where("forge", "=", name)
      .execute();
    for (const read of await this.#pending.due(READS_PER_RUN)) {
      await assertLocked();
      const since = watched.find(({ repository }) => repository === read.repository)?.since;
      const isWatched = since !== undefined && config.repositories.has(read.repository);
      try {
        await this.#pending.complete(
          read,
          !isWatched || (await readPending(this.context, this.connection, read, since, assertLocked)),
        );
      } catch (err) {
        const stopsAll = err instanceof ForgeError && (err.kind === "bad_token" || err.kind === "rate_limited");
        if (stopsAll || this.context.closing.aborted) throw err;
        const cause = err instanceof ForgeError || err instanceof Refusal ? err.message : "the log has the cause";
        const problem = `The forge ${name} has changes to ${read.key} that Muster keeps trying to read: ${cause.replace(/\.$/, "")}.`;
        this.context.logger.warn({ err }, problem);
        await this.#pending.postpone(read, problem);
      }
    }
  }

  readonly #onError = async (error: unknown): Promise<void> => {
    if (!(error instanceof ForgeError)) throw error;
    const { name, config } = this.connection;
    const now = Date.now();
    // The client has stored the pause.
    if (error.kind === "rate_limited") return;
    const state = await this.#load();
    const failures = state.failures + 1;
    const poll_at = now + Math.max(config.poll_interval_ms, forgeBackoff({ retries: state.failures }));
    if (error.kind !== "bad_token" && error.kind !== "forbidden") {
      const problem = `The forge ${name} is failing, and Muster keeps trying: ${error.message}.`;
      return this.#save({ failures, poll_at, problem });
    }
    const flaw = error.kind === "bad_token" ? "does not work" : "lacks a permission";
    const problem = `The token for the forge ${name} ${flaw} (${error.message}): ${this.connection.tokenAdvice}, and restart Muster.`;
    const bad_token_since = error.kind === "bad_token" ? state.bad_token_since || now : 0;
    await this.#save({ failures, poll_at, problem, bad_token_since });
    if (bad_token_since > 0) await this.#reportBadToken(problem, bad_token_since);
  };

  /** Adds one inbox item for each outage, in the first repository that the `surface_to` account can see. */
  async #reportBadToken(summary: string, since: number): Promise<void> {
    const { name, config } = this.connection;
    for (const repository of config.repositories.keys()) {
      const destination = await this.connection.destinationOf(repository).catch(unlessRefused);
      if (!destination?.hasAccess) continue;
      const { stream, surfaceTo: account } = destination;
      const id = itemIdOf(stream.id, account, `token ${name} ${since}`);
      const title = `Muster cannot sign in to ${name}`;
      return addItems(this.context, stream, [{ id, account, kind: "forge", title, summary, url: config.url }]);
    }
  }

  /** Returns a problem with the Muster repositories or the account that the configuration names, or an empty string. */
  async #checkDestinations(): Promise<string> {
    const { name, config } = this.connection;
    for (const [repository, own] of config.repositories) {
      try {
        if ((await this.connection.destinationOf(repository)).hasAccess) continue;
        return `The forge ${name} surfaces to ${config.surface_to}, who cannot see ${own}: use "muster member add".`;
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        if (error.reason === "repository_archived")
          return `The forge ${name} is mapped to ${own}, which is archived: take it out of the configuration.`;
        if (error.reason !== "repository_not_found") return "";
        return `The forge ${name} is mapped to ${own}, which does not exist: create it with "muster init".`;
      }
    }
    return "";
  }

  /** Reports a misspelt or outdated repository name, which would otherwise only show as a lack of notifications. */
  async #checkRepositories(): Promise<string> {
    const { name, config, forge } = this.connection;
    // Each poll looks again at the one that was found longest ago.
    const [oldest = ""] = this.#found;
    this.#found.delete(oldest);
    for (const repository of config.repositories.keys()) {
      const exists = this.#found.has(repository) || (await forge.hasRepository(repository).catch(unless("moved")));
      if (exists === undefined)
        return `The repository ${repository} has moved on the forge ${name}: put its new name in repositories, and restart Muster.`;
      if (!exists)
        return `The forge ${name} has no repository ${repository} that its token can see: correct the name, or give the account access.`;
      this.#found.add(repository);
    }
    return "";
  }

  async #report({ problem, paused_until }: ForgeState): Promise<void> {
    const { name, config, webhookSecret } = this.connection;
    const { health, logger } = this.context;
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

  #load(): Promise<ForgeState> {
    return this.context.store.db
      .selectFrom("forges")
      .select(["login", "cursor", "poll_at", "paused_until", "failures", "bad_token_since", "problem", "rechecked_key"])
      .where("name", "=", this.connection.name)
      .executeTakeFirstOrThrow();
  }

  async #save(change: Partial<ForgeState>): Promise<void> {
    await this.context.store.db.updateTable("forges").set(change).where("name", "=", this.connection.name).execute();
  }
}

/** The gateway may not have started yet, or the repository may not exist yet. The next poll tries again. */
function unlessRefused(error: unknown): undefined {
  if (error instanceof Refusal) return undefined;
  throw error;
}
