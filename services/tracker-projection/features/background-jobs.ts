import type { Kysely } from "kysely";
import type { ServiceContext } from "../../../libs/server/runtime/service.js";
import type { TrackerTables } from "../store/tables.js";
import type { TrackerSession, TrackerStore } from "../store/tracker-view.js";

/** Work that the tracker finds for itself. Any replica may take it, so `perform` looks again under the stream's lock. */
export interface Chore<Item extends { repository_id: string }> {
  readonly name: string;
  /** A bounded batch, from all repositories. */
  find(db: Kysely<TrackerTables>, now: number): Promise<Item[]>;
  /** Deals with one repository's share of it. */
  perform(session: TrackerSession, items: readonly Item[]): Promise<void>;
}

const PAUSE_MS = 200;

/** Repeats a chore until the service stops. A repository that is busy with an import holds up no other. */
export function schedule<Item extends { repository_id: string }>(
  context: ServiceContext,
  store: TrackerStore,
  chore: Chore<Item>,
): void {
  const running = new Map<string, Promise<void>>();

  const perform = async (id: string, items: readonly Item[]): Promise<void> => {
    const key = `${chore.name} ${id}`;
    try {
      const stream = await store.log
        .selectFrom("streams")
        .select(["id", "repository as full_name"])
        .where("id", "=", id)
        .executeTakeFirstOrThrow();
      await store.systemCommand(stream, (session) => chore.perform(session, items));
      context.health.resolve(key);
    } catch (err) {
      const problem = `The job "${chore.name}" is failing in the repository ${id}: the log has the cause.`;
      if (context.health.report(key, problem)) context.logger.warn({ err }, problem);
    } finally {
      running.delete(id);
    }
  };

  context.every(PAUSE_MS, chore.name, async () => {
    const items = await chore.find(store.db, Date.now());
    for (const id of new Set(items.map(({ repository_id }) => repository_id))) {
      if (!running.has(id))
        running.set(
          id,
          perform(
            id,
            items.filter(({ repository_id }) => repository_id === id),
          ),
        );
    }
  });
  context.onStop(() => Promise.all(running.values()));
}
