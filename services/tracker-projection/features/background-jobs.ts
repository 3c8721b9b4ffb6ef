import type { ServiceContext } from "../../../libs/server/runtime/service.js";
import type { TrackerDatabase } from "../store/tables.js";
import type { TrackerSession, TrackerStore } from "../store/tracker-view.js";

/**
 * Work that the tracker polls its database for. Replicas may find the same items, so `perform` must check them again.
 */
export interface BackgroundJob<Item extends { repository_id: string }> {
  readonly name: string;
  /** The time between two polls, for a job that is less urgent than the others. */
  readonly pollMs?: number;
  /**
   * Returns a limited number of items, from all repositories.
   *
   * @param busy The repositories whose earlier items still wait for their lock. They must not use up the limit.
   */
  find(db: TrackerDatabase, now: number, busy: readonly string[]): Promise<Item[]>;
  /** Handles one repository's items, while that repository is locked. */
  perform(session: TrackerSession, items: readonly Item[]): Promise<void>;
}

const POLL_MS = 200;

/** Repeats a job until the service stops. Repositories run concurrently, so a long import in one delays no other. */
export function schedule<Item extends { repository_id: string }>(
  context: ServiceContext,
  store: TrackerStore,
  job: BackgroundJob<Item>,
): void {
  const running = new Map<string, Promise<void>>();

  const perform = async (id: string, items: readonly Item[]): Promise<void> => {
    const key = `${job.name} ${id}`;
    try {
      const stream = await store.log
        .selectFrom("streams")
        .select(["id", "repository as full_name"])
        .where("id", "=", id)
        .executeTakeFirstOrThrow();
      await store.systemCommand(stream, (session) => job.perform(session, items));
      context.health.resolve(key);
    } catch (err) {
      const problem = `The job "${job.name}" is failing in the repository ${id}: the log has the cause.`;
      if (context.health.report(key, problem)) context.logger.warn({ err }, problem);
    } finally {
      running.delete(id);
    }
  };

  context.every(job.pollMs ?? POLL_MS, job.name, async () => {
    const items = await job.find(store.db, Date.now(), [...running.keys()]);
    for (const id of new Set(items.map(({ repository_id }) => repository_id))) {
      const own = items.filter(({ repository_id }) => repository_id === id);
      if (!running.has(id)) running.set(id, perform(id, own));
    }
  });
  context.onStop(() => Promise.all(running.values()));
}
