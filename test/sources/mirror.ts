import { join } from "node:path";
import pg from "pg";
import { onTestFinished } from "vitest";
import { operatorConfig } from "../../libs/server/config/operator-config.js";
import { createLogger } from "../../libs/server/runtime/logger.js";
import { type RunningService, startService } from "../../libs/server/runtime/service.js";
import { loadSettings } from "../../libs/server/runtime/settings.js";
import { sourcesService } from "../../services/sources/service.js";
import type { CallOptions, Json } from "../support/call.js";
import { type Files, newFolder, writeFiles } from "../support/folder.js";
import type { Stack } from "../support/stack.js";
import { newTracker } from "../tracker/tracker.js";

export type Mirror = Awaited<ReturnType<typeof startMirror>>;

/** A folder for one test, with these files and a way to write more. */
export function newSourceFolder(files: Files = {}) {
  const path = newFolder(files);
  const write = (name: string, content: Files[string]) => writeFiles(path, { [name]: content });
  return { path, write, at: (name: string) => join(path, name) };
}

export const task = (keys = "", body = "") => `---\n${keys}\n---\n${body}`;
export const todo = (keys = "") => task(`status: todo\n${keys}`);

/**
 * A new repository, and a sources service for one test on a stack that has none. The sources feed that repository
 * unless they say otherwise. Each has been synced once, and after that is read only when the test says so.
 */
export async function startMirror(stack: Stack, sources: Record<string, object>, env: NodeJS.ProcessEnv = {}) {
  const tracker = await newTracker(stack);
  const databaseUrl = stack.databaseUrl("tracker-projection");
  const database = new pg.Client(databaseUrl);
  await database.connect();
  let [service, configured]: [RunningService | undefined, Record<string, Json>] = [undefined, sources];
  onTestFinished(async () => {
    await service?.stop();
    await database.end();
  });

  const start = async (changed = configured) => {
    configured = changed;
    const usual = { repository: tracker.fullName, interval: "1h" };
    const entries = Object.entries(configured).map(([name, source]) => [name, { ...usual, ...source }]);
    service = await startService(sourcesService, {
      settings: loadSettings({ MUSTER_HOME: stack.home }),
      config: operatorConfig.parse({ sources: Object.fromEntries(entries) }),
      env,
      peers: [],
      databaseUrl,
      natsUrl: stack.natsUrl,
      logger: createLogger("error"),
    });
  };
  const ask = (method: string, request: object = {}, options?: CallOptions): Promise<Json> =>
    stack.call(`SourceService/${method}`, { ...tracker.repository, ...request }, options);
  const sync = (source = Object.keys(configured)[0], more: object = {}) => {
    const [owner, name] = (configured[source]?.repository ?? tracker.fullName).split("/");
    return ask("SyncSource", { owner, name, source, ...more });
  };
  const syncAll = async () => {
    for (const name of Object.keys(configured)) await sync(name);
  };
  await start();
  await syncAll();

  return {
    ...tracker,
    ask,
    sync,
    syncAll,
    database,
    stop: () => service.stop(),
    async restart(changed?: Record<string, object>) {
      await service.stop();
      await start(changed);
    },
    source: async (name = Object.keys(configured)[0]) =>
      (await ask("ListSources")).sources.find((source) => source.name === name),
    task: async (id: string) => (await ask("GetTask", { id })).task,
    ids: async (filter: object = {}) =>
      (await tracker.call("ListIssues", { filter, limit: 500 })).issues.map(({ id }) => id).sort(),
    /** How many events the tracker and the sources service have for the repository. */
    async heads(): Promise<number[]> {
      const { rows } = await database.query("select head from sources.streams where repository = $1", [
        tracker.fullName,
      ]);
      return [Number(await tracker.head()), Number(rows[0]?.head ?? 0)];
    },
    /** Until the result is called, no such statement on the table commits: to the service, it dies just before one. */
    async cutOff(statement: "insert" | "delete", table: string) {
      await database.query(`
        create or replace function sources.refuse() returns trigger language plpgsql
          as $$ begin raise exception 'cut off' using errcode = '57P01'; end $$;
        create trigger cut_off before ${statement} on sources.${table} for each row execute function sources.refuse()`);
      return () => database.query(`drop trigger cut_off on sources.${table}`);
    },
  };
}
