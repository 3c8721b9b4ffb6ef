import { sql } from "kysely";
import pg from "pg";
import { expect, test, vi } from "vitest";
import { queriesDuring } from "../../../test/support/count-queries.js";
import { useServers } from "../../../test/support/servers.js";
import { runService } from "../../../test/support/services.js";
import { CreateTagResponse } from "../../contracts/index.js";
import { Refusal } from "../../contracts/refusal.js";
import { systemContext } from "../bus/call.js";
import { DEFER } from "../sql/compiler.js";
import { json } from "../sql/stored-text.js";
import { CommandQueue } from "./command-queue.js";
import { MAX_LOCK_WAIT_MS } from "./locks.js";
import { openEventStore } from "./open-event-store.js";
import { readEvents } from "./read-log.js";

const servers = useServers();

async function replica(databaseUrl: string, migrations = {}, open = () => ({ apply: async () => {} })) {
  const { handle: store } = await runService(servers, databaseUrl, {
    name: "source",
    start: (context) => openEventStore(context, { migrations, views: { open, clear: async () => {} } }),
  });
  /** Appends one event, then does `next`, and gives the event's position. */
  const write = async (
    requestId: string,
    { next = async (_session) => {}, signal = new AbortController().signal } = {},
  ) => {
    const call = {
      id: "call",
      context: systemContext(),
      actor: { account: "agent", label: "" },
      repository: { id: "a", full_name: "acme/a" },
      requestId,
      signal,
      fingerprint: () => Buffer.from("same"),
    };
    const { ref } = await store.command(call, CreateTagResponse, async (session) => {
      await session.append({ $case: "memory_forgotten", value: { slug: requestId } });
      await next(session);
      return { tag: "", ref: String(session.position) };
    });
    return Number(ref);
  };
  const logged = async () => (await readEvents(store.log, "a", 0)).map(({ event }) => event.request_id);
  return { store, write, logged };
}

const reasonsOf = async (writes: Promise<unknown>[]) =>
  (await Promise.allSettled(writes)).map((one) =>
    one.status === "fulfilled" ? "done" : (one.reason.reason ?? one.reason.name),
  );

test("replicas that start together run each migration once", async () => {
  const url = await servers.newDatabase();
  const migrations = { "001": "create table runs (n integer)", "002": "insert into runs select 1 from pg_sleep(0.2)" };
  const [{ store }] = await Promise.all(Array.from({ length: 6 }, () => replica(url, migrations)));
  expect((await sql`select n from runs, store`.execute(store.db)).rows).toEqual([{ n: 1 }]);
});

test("two replicas that get the same requests append each once, with no gap, and answer alike", async () => {
  const url = await servers.newDatabase();
  const [one, two] = [await replica(url), await replica(url)];
  const ids = Array.from({ length: 150 }, (_, index) => `request-${index}`);
  const [first, second] = await Promise.all([
    Promise.all(ids.map((id) => one.write(id))),
    Promise.all(ids.toReversed().map((id) => two.write(id))),
  ]);
  expect(second.toReversed()).toEqual(first);
  const logged = await one.logged();
  expect(logged).toHaveLength(ids.length);
  expect(first.map((position) => logged[position - 1])).toEqual(ids);
});

test("a command that appends many events lets other work run meanwhile", async () => {
  const { write } = await replica(await servers.newDatabase());
  let reached = 0;
  const next = async (session) => {
    setImmediate(() => {
      reached = session.position;
    });
    await session.append(...Array(1_000).fill({ $case: "memory_forgotten", value: { slug: "many" } }));
  };
  expect(await write("first", { next })).toBe(1_001);
  expect(reached).toBeLessThan(500);
});

test("a command that fails or is cancelled leaves nothing, and spares those that share its transaction", async () => {
  const { write, logged } = await replica(await servers.newDatabase());
  const hangUp = new AbortController();
  const writes = [
    write("first"),
    write("before"),
    write("refused", { next: () => Promise.reject(new Refusal("invalid_argument", "No.")) }),
    write("broken", { next: ({ trx }) => sql`select 1 / 0`.execute(trx) }),
    write("cancelled", { signal: hangUp.signal, next: async () => hangUp.abort() }),
    write("after"),
  ];
  expect(await reasonsOf(writes)).toEqual(["done", "done", "invalid_argument", "error", "AbortError", "done"]);
  expect(await logged()).toEqual(["first", "before", "after"]);
});

test("a command keeps its own wait for a lock when it shares a transaction with earlier ones", async () => {
  const { store } = await replica(await servers.newDatabase());
  const views = { open: () => ({ apply: async () => {} }), clear: async () => {} };
  const stream = { id: "a", full_name: "acme/a" };
  const queue = new CommandQueue(store.db, { service: "source", stream, views }, () => {});
  const actor = { account: "", label: "" };
  const cause = { actor, requestId: "", correlationId: "", causationId: "", traceContext: {} };

  const sent = await queriesDuring(() =>
    Promise.all([
      queue.run({ cause, work: async () => {} }),
      queue.run({ cause, work: async () => {} }),
      queue.run({ cause, lockWaitMs: MAX_LOCK_WAIT_MS, work: ({ lock }) => lock({ named: ["graph"] }) }),
    ]),
  );
  const timeouts = sent.filter(({ text }) => text.includes("set_config('lock_timeout'"));
  expect(timeouts.map(({ values }) => values)).toEqual([[String(MAX_LOCK_WAIT_MS)]]);
});

test("a command that PostgreSQL ends to break a deadlock runs again", async () => {
  const { store } = await replica(await servers.newDatabase());
  const started: number[] = [];
  const lockBoth = (first: number, second: number) =>
    store.systemCommand({ id: `stream-${first}`, full_name: `acme/r${first}` }, async ({ trx, append }) => {
      await append({ $case: "memory_forgotten", value: { slug: "once" } });
      await sql`select pg_advisory_xact_lock(${first})`.execute(trx);
      started.push(first);
      await vi.waitUntil(() => started.includes(second), { timeout: 30_000 });
      await sql`select pg_advisory_xact_lock(${second})`.execute(trx);
    });
  expect(await reasonsOf([lockBoth(1, 2), lockBoth(2, 1)])).toEqual(["done", "done"]);
  expect(started).toHaveLength(3);
  for (const id of ["stream-1", "stream-2"]) expect(await readEvents(store.log, id, 0)).toHaveLength(1);
});

test.for([
  ["that PostgreSQL refuses", sql`select 1 / ${0}::integer ${DEFER}`, /division by zero/],
  ["whose value cannot be sent", sql`select ${json(1n)}::jsonb ${DEFER}`, /BigInt/],
] as const)("a statement %s undoes its command, though it was left for later", async ([, statement, error]) => {
  const { write, logged } = await replica(await servers.newDatabase());
  const next = async ({ trx }) => void (await statement.execute(trx));
  const writes = [write("first"), write("before"), write("faulty", { next }), write("after")];
  await Promise.allSettled(writes);
  await expect(writes[2]).rejects.toThrow(error);
  expect(await logged()).toEqual(["first", "before", "after"]);
});

test.for([
  ["a deferred statement that fails", ({ trx }) => sql`select 1 / ${0}::integer ${DEFER}`.execute(trx)],
  ["an error that it ignores", ({ trx }) => sql`select 1 / 0`.execute(trx).catch(() => {})],
] as const)("%s fails its own command, and not the next one that queries", async ([, next]) => {
  const { write, logged } = await replica(await servers.newDatabase());
  const query = ({ trx }) => sql`select 1`.execute(trx);
  const writes = [write("first"), write("faulty", { next }), write("after", { next: query })];
  expect(await reasonsOf(writes)).toEqual(["done", "error", "done"]);
  expect(await logged()).toEqual(["first", "after"]);
});

test.for([
  ["a built statement", (trx) => trx.insertInto("notes").values({ text: "refused" }).execute()],
  ["raw SQL", (trx) => sql`with added as (insert into notes values ('refused')) select`.execute(trx)],
  ["a deferred statement", (trx) => sql`insert into notes values (${"refused"}) ${DEFER}`.execute(trx)],
] as const)("a refused command that appended no event leaves nothing of %s", async ([, insert]) => {
  const { store, write } = await replica(await servers.newDatabase(), { "001": "create table notes (text text)" });
  const refused = () =>
    store.systemCommand({ id: "a", full_name: "acme/a" }, async ({ trx }) => {
      await insert(trx);
      throw new Refusal("invalid_argument", "No.");
    });
  const next = ({ trx }) => sql`insert into notes values ('kept')`.execute(trx);
  expect(await reasonsOf([refused()])).toEqual(["invalid_argument"]);
  const shared = [write("first"), write("before", { next }), refused(), write("after", { next })];
  expect(await reasonsOf(shared)).toEqual(["done", "done", "invalid_argument", "done"]);
  expect((await sql`select text from notes`.execute(store.db)).rows).toEqual([{ text: "kept" }, { text: "kept" }]);
});

test("a query sees what the view has only kept in memory so far", async () => {
  const open = () => {
    const slugs = [];
    return {
      apply: async ({ body }) => void slugs.push(body.value.slug),
      takeWrites: () => slugs.splice(0).map((slug) => sql`insert into notes values (${slug})`),
    };
  };
  const { write } = await replica(await servers.newDatabase(), { "001": "create table notes (text text)" }, open);
  let seen: unknown;
  const next = async ({ trx }) => {
    seen = await trx.selectFrom("notes").select("text").execute();
  };
  await write("first", { next });
  expect(seen).toEqual([{ text: "first" }]);
});

test("a prepared statement whose result has changed its type is prepared again, and no caller notices", async () => {
  const { store, write } = await replica(await servers.newDatabase(), {
    "001": "create table notes (text varchar(9))",
  });
  const read = (db) => sql`select text from notes where text <> ${""}`.execute(db);
  const readEverywhere = (id) =>
    Promise.all([read(store.db), read(store.db), write(id, { next: ({ trx }) => read(trx) })]);
  for (const type of ["text", "varchar(20)", "text"]) {
    await readEverywhere(`before ${type}`);
    await sql`alter table notes alter text type ${sql.raw(type)}`.execute(store.db);
  }
  expect((await readEverywhere("after")).at(-1)).toBe(3);
});

test("a query for all columns is refused, since a later version may add some", async () => {
  const { store } = await replica(await servers.newDatabase());
  await expect(store.log.selectFrom("streams").selectAll().execute()).rejects.toThrow("must name its columns");
});

test("no migration runs while a replica of 0.1.0 is connected", async () => {
  const url = await servers.newDatabase();
  await replica(url, { "001": "create table notes (text text)" });
  const old = new pg.Client({ connectionString: url, application_name: "muster-source" });
  await old.connect();
  await replica(url, { "001": "create table notes (text text)" });
  const later = { "001": "create table notes (text text)", "002": "alter table notes add more text" };
  await expect(replica(url, later)).rejects.toThrow("stop every 0.1.0 replica");
  await old.end();
  await expect.poll(() => replica(url, later).then(() => "started")).toBe("started");
});

test("a write is not acknowledged if its command passes over a failure that undoes it", async () => {
  const { write, logged } = await replica(await servers.newDatabase());
  const next = async ({ trx, checkpoint }) => {
    await checkpoint();
    await sql`select 1 / 0`.execute(trx).catch(() => {});
  };
  await expect(write("", { next })).rejects.toThrow("rolled back");
  await write("after");
  expect(await logged()).toEqual(["after"]);
});

test("a crash of PostgreSQL in the middle of a command is `unavailable`, and the retry applies it once", async () => {
  const { write, logged } = await replica(await servers.newDatabase());
  await write("kept");
  expect(await reasonsOf([write("cut", { next: servers.crashPostgres })])).toEqual(["unavailable"]);
  await expect.poll(() => write("cut")).toBe(2);
  expect(await write("kept")).toBe(1);
  expect(await logged()).toEqual(["kept", "cut"]);
});

test("a connection to a server that no longer takes writes is `unavailable`, and is replaced", async () => {
  const { store, write } = await replica(await servers.newDatabase());
  let demoted: number | undefined;
  const next = async ({ trx }) => {
    demoted = (await sql`select pg_backend_pid() as pid`.execute(trx)).rows[0].pid;
    // What a connection finds when its primary has become a standby.
    await sql`set transaction read only`.execute(trx);
  };
  expect(await reasonsOf([write("moved", { next })])).toEqual(["unavailable"]);
  await expect
    .poll(async () => (await sql`select from pg_stat_activity where pid = ${demoted}`.execute(store.db)).rows)
    .toEqual([]);
  expect(await write("moved")).toBe(1);
});
