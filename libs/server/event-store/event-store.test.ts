import { sql } from "kysely";
import { expect, test } from "vitest";
import { useServers } from "../../../test/support/servers.js";
import { runService } from "../../../test/support/services.js";
import { CreateTagResponse } from "../../contracts/index.js";
import { Refusal } from "../../contracts/refusal.js";
import { systemContext } from "../bus/call.js";
import { LATER } from "../sql/database.js";
import { json } from "../sql/stored-text.js";
import { openEventStore } from "./open-event-store.js";
import { readEvents } from "./read-log.js";

const servers = useServers();
const views = { open: () => ({ apply: async () => {} }), clear: async () => {} };

async function replica(databaseUrl: string, migrations = {}) {
  const { handle: store } = await runService(servers, databaseUrl, {
    name: "source",
    start: (context) => openEventStore(context, { migrations, views }),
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

test.for([
  ["that PostgreSQL refuses", sql`select 1 / ${0}::integer ${LATER}`, /division by zero/],
  ["whose value cannot be sent", sql`select ${json(1n)}::jsonb ${LATER}`, /BigInt/],
] as const)("a statement %s undoes its command, though it was left for later", async ([, statement, error]) => {
  const { write, logged } = await replica(await servers.newDatabase());
  const next = async ({ trx }) => void (await statement.execute(trx));
  const writes = [write("first"), write("before"), write("faulty", { next }), write("after")];
  await Promise.allSettled(writes);
  await expect(writes[2]).rejects.toThrow(error);
  expect(await logged()).toEqual(["first", "before", "after"]);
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
