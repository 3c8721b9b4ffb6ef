import { isDeepStrictEqual } from "node:util";
import pg from "pg";
import { Event } from "../../libs/contracts/index.js";
import type { Json } from "../support/call.js";
import type { Deployment } from "./deployment.js";
import type { History, ViewRows } from "./history.js";

/** Any other table counts as a view, so that a new one is compared without being listed. */
const NOT_VIEWS = [
  /^(store|streams|events|requests|clock_steps|stalls|published_streams|\w+_migrations(_lock)?)$/,
  /^(stale_mirrors|sync_batches|stream_numbers|last_reachable|import_parts|import_records|packs)$/,
  /^(transcripts|batches|diffs)$/,
  /^(forges|pending_reads|sources|undelivered|pending_writes)$/,
  // Their layout follows the batches in which events came. They are compared by the answers that they give.
  /^posting_(segments|pages)$/,
];

/** Each service, with one whose events it follows. One that is not listed is waited for only once it has begun. */
const FOLLOWERS = [
  ["capture", "tracker-projection"],
  ["runs", "tracker-projection"],
  ["sources", "tracker-projection"],
  ["tracker-projection", "triage"],
  ["triage", "tracker-projection"],
  ["triage", "review-gate"],
  ["triage", "merge-queue"],
] as const;

/** What will still append, or write to a file. A second look at a thread finds nothing new here. */
const WORK_IN_HAND = {
  "tracker-projection": "select from issues where due_at is not null union all select from stale_mirrors",
  triage: "select from pending_reads where look_twice",
  sources: "select from undelivered union all select from pending_writes",
};

/** Reads the services' databases directly, so that what is checked does not pass through the code under test. */
export class Stores {
  readonly #urls: Deployment["databaseUrls"];

  constructor({ databaseUrls }: Pick<Deployment, "databaseUrls">) {
    this.#urls = databaseUrls;
  }

  async log(): Promise<Event[]> {
    const rows = await this.#fromAll("select envelope from events order by stream_id, position");
    return rows.map(({ envelope }) => Event.decode(envelope));
  }

  stalls(): Promise<History["stalls"]> {
    return this.#query(
      "tracker-projection",
      'select from_time::float8 as "from", until_time::float8 as until from stalls',
    );
  }

  /** The position of each stream's newest event, by the stream's full name. */
  async heads(): Promise<Map<string, number>> {
    const rows = await this.#fromAll("select id, head::integer from streams where head > 0");
    return new Map(rows.map(({ service, id, head }) => [`${service}.${id}`, head]));
  }

  /** No work is in hand, the followers have caught up, and nothing was appended while that was found out. */
  async areAtRest(): Promise<boolean> {
    const heads = await this.heads();
    const followed = await this.#fromAll("select stream_id, position::integer from followed_streams");
    const reaches = (row: Json, source: string) => heads.get(`${source}.${row.stream_id}`) === row.position;
    const isAtAHead = (row: Json) => row.position === 0 || [...this.#urls.keys()].some((name) => reaches(row, name));
    const hasCaughtUp = ([service, source]: readonly [string, string]) =>
      followed.filter((row) => row.service === service && reaches(row, source)).length >=
      [...heads.keys()].filter((stream) => stream.startsWith(`${source}.`)).length;
    if (!followed.every(isAtAHead) || !FOLLOWERS.every(hasCaughtUp)) return false;
    for (const [service, query] of Object.entries(WORK_IN_HAND)) {
      if ((await this.#query(service, `${query} limit 1`)).length > 0) return false;
    }
    return isDeepStrictEqual(heads, await this.heads());
  }

  async views(): Promise<ViewRows> {
    const tables = await this.#fromAll("select tablename from pg_tables where schemaname = current_schema");
    const views: Record<string, string[]> = {};
    for (const { service, tablename } of tables) {
      if (NOT_VIEWS.some((pattern) => pattern.test(tablename))) continue;
      const rows = await this.#query(service, `select whole::text from ${pg.escapeIdentifier(tablename)} whole`);
      views[`${service}.${tablename}`] = rows.map(({ whole }) => whole);
    }
    return views;
  }

  async #fromAll(statement: string): Promise<Json[]> {
    const rowsOf = async (service: string) =>
      (await this.#query(service, statement)).map((row) => ({ service, ...row }));
    return (await Promise.all([...this.#urls.keys()].map(rowsOf))).flat();
  }

  async #query(service: string, statement: string): Promise<Json[]> {
    const connectionString = (this.#urls as ReadonlyMap<string, string>).get(service);
    if (!connectionString) throw new Error(`a fault run needs the ${service} service`);
    const client = new pg.Client({ connectionString, options: `-c search_path=${service.replaceAll("-", "_")}` });
    await client.connect();
    return (await client.query(statement).finally(() => client.end())).rows;
  }
}
