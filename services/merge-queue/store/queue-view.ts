import type { Departure, Event, FlakyCheck, TreeChecked } from "../../../libs/contracts/index.js";
import type { EventStore } from "../../../libs/server/event-store/event-store.js";
import type { View, Views } from "../../../libs/server/event-store/views.js";
import { json } from "../../../libs/server/sql/stored-text.js";
import { type CheckRecord, evolveCheck } from "../model/decide-base.js";
import { branchOf, emptyQueue, evolveQueue, isBusy, type QueueState } from "../model/queue.js";
import type { QueueDatabase, QueueTables } from "./tables.js";

export type QueueStore = EventStore<QueueTables, QueueView>;

/** One repository's queues and check results. */
export class QueueView implements View {
  readonly #queues = new Map<string, QueueState>();

  constructor(
    private readonly db: QueueDatabase,
    private readonly repositoryId: string,
  ) {}

  async queue(branch: string): Promise<QueueState> {
    const rows = this.db.selectFrom("queues").select("state").where("repository_id", "=", this.repositoryId);
    const queue =
      this.#queues.get(branch) ??
      (await rows.where("branch", "=", branch).executeTakeFirst())?.state ??
      emptyQueue(branch);
    this.#queues.set(branch, queue);
    return queue;
  }

  async allQueues(): Promise<QueueState[]> {
    const rows = this.db.selectFrom("queues").select("state").where("repository_id", "=", this.repositoryId);
    return (await rows.orderBy("branch").execute()).map(({ state }) => state);
  }

  /** Newest first. */
  async departures(limit: number, runId?: string): Promise<Departure[]> {
    const all = this.db.selectFrom("departures").select("departure").where("repository_id", "=", this.repositoryId);
    const rows = runId === undefined ? all : all.where("run_id", "=", runId);
    return (await rows.orderBy("position", "desc").limit(limit).execute()).map(({ departure }) => departure);
  }

  /** Newest first. */
  async flakyChecks(limit: number): Promise<FlakyCheck[]> {
    const rows = this.db.selectFrom("flaky_checks").select("flaky").where("repository_id", "=", this.repositoryId);
    return (await rows.orderBy("position", "desc").limit(limit).execute()).map(({ flaky }) => flaky);
  }

  check({ tree, command }: Pick<TreeChecked, "tree" | "command">): Promise<CheckRecord | undefined> {
    return this.db
      .selectFrom("checks")
      .select(["passed", "checked_at", "flaky", "log"])
      .where("repository_id", "=", this.repositoryId)
      .where("tree", "=", tree)
      .where("command", "=", command)
      .executeTakeFirst();
  }

  async apply({ body, position, time }: Event): Promise<void> {
    if (!body) return;
    const key = { repository_id: this.repositoryId, position };
    if (body.$case === "tree_checked") {
      await this.#putCheck(body.value, Number(time));
    } else if (body.$case === "flaky_check_found") {
      await this.db
        .insertInto("flaky_checks")
        .values({ ...key, flaky: json(body.value.flaky) })
        .execute();
    } else if (body.$case === "change_left_queue" && body.value.departure) {
      const { departure } = body.value;
      await this.db
        .insertInto("departures")
        .values({ ...key, run_id: departure.run_id, departure: json(departure) })
        .execute();
    }
    const before = await this.queue(branchOf(body));
    const after = evolveQueue(before, body, Number(time));
    if (after !== before) await this.#putQueue(after);
  }

  async #putQueue(queue: QueueState): Promise<void> {
    this.#queues.set(queue.branch, queue);
    const values = { state: json(queue), busy: isBusy(queue) };
    await this.db
      .insertInto("queues")
      .values({ repository_id: this.repositoryId, branch: queue.branch, ...values })
      .onConflict((conflict) => conflict.columns(["repository_id", "branch"]).doUpdateSet(values))
      .execute();
  }

  async #putCheck(checked: TreeChecked, time: number): Promise<void> {
    const record = evolveCheck(await this.check(checked), checked, time);
    await this.db
      .insertInto("checks")
      .values({ repository_id: this.repositoryId, tree: checked.tree, command: checked.command, ...record })
      .onConflict((conflict) => conflict.columns(["repository_id", "tree", "command"]).doUpdateSet(record))
      .execute();
  }
}

export const queueViews: Views<QueueTables, QueueView> = {
  open: (trx, streamId) => new QueueView(trx, streamId),
  async clear(trx, streamId) {
    for (const table of ["queues", "departures", "checks", "flaky_checks"] as const)
      await trx.deleteFrom(table).where("repository_id", "=", streamId).execute();
  },
};
