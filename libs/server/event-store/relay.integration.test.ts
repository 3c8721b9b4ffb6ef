import { randomBytes } from "node:crypto";
import { cpSync, renameSync } from "node:fs";
import { jetstreamManager } from "@nats-io/jetstream";
import { expect, onTestFinished, test, vi } from "vitest";
import { useServers } from "../../../test/support/servers.js";
import { connectBus } from "../../../test/support/services.js";
import { Event } from "../../contracts/index.js";
import { EVENT_STREAM } from "../bus/subjects.js";
import { createLogger } from "../runtime/logger.js";
import { openDatabase } from "../sql/database.js";
import { migrate } from "../sql/migrate.js";
import { EventStore } from "./event-store.js";
import { logMigrations } from "./log-tables.js";
import { PublishedEvents } from "./published-events.js";
import { readEvents } from "./read-log.js";
import { Relay } from "./relay.js";

const servers = useServers();
const views = { open: () => ({ apply: async () => {} }), clear: async () => {} };

/** A store, and a relay that moves only when a test says so. */
async function setUp() {
  await servers.wipeNats();
  await servers.restartNats();
  const schema = `log_${randomBytes(4).toString("hex")}`;
  const db = openDatabase({ url: servers.databaseUrl, schema, logger: createLogger("silent") });
  onTestFinished(() => db.destroy());
  await migrate(db, { schema, ledger: "ledger", migrations: logMigrations });
  const [store, bus] = [new EventStore("source", db, views), await connectBus(servers, "source")];
  const jetStream = new PublishedEvents(bus);
  const relay = new Relay(store.log, jetStream);
  bus.onReconnect(() => relay.invalidate());

  const append = (slug = "note") =>
    store.systemCommand({ id: "a", full_name: "" }, ({ append }) =>
      append({ $case: "memory_forgotten", value: { slug } }),
    );
  const whileNatsIsDown = async (step: () => unknown) => {
    const back = new Promise<void>((resolve) => bus.onReconnect(resolve));
    await servers.stopNats();
    await step();
    await servers.restartNats();
    await back;
  };
  /** As when another service is the first to find the JetStream stream gone, and makes it again. */
  const loseStore = async () => {
    await whileNatsIsDown(servers.wipeNats);
    await new PublishedEvents(bus).count();
  };
  const published = async () => {
    const { streams } = await jetstreamManager(bus.connection);
    const { messages } = (await streams.info(EVENT_STREAM)).state;
    const stored = Array.from({ length: messages }, (_, index) => streams.getMessage(EVENT_STREAM, { seq: index + 1 }));
    return (await Promise.all(stored)).map(({ data }) => Event.decode(data));
  };
  const positions = async () => (await published()).map(({ position }) => position);
  return { store, bus, jetStream, relay, append, whileNatsIsDown, loseStore, published, positions };
}

test("a lost last message is published again, though nothing follows it", async () => {
  const { relay, append, whileNatsIsDown, positions } = await setUp();
  const older = `${servers.natsStore}-older`;
  await append();
  await relay.runOnce();
  await whileNatsIsDown(() => cpSync(servers.natsStore, older, { recursive: true }));
  await append();
  await relay.runOnce();
  await whileNatsIsDown(() => servers.wipeNats().then(() => renameSync(older, servers.natsStore)));
  expect(await positions()).toEqual([1]);

  await relay.runOnce();
  expect(await positions()).toEqual([1, 2]);
  expect(relay.lag).toBe(0);
});

test("an event that was being read when the store was lost does not overtake the lost ones", async () => {
  const { jetStream, relay, append, loseStore, positions } = await setUp();
  await append();
  await relay.runOnce();
  await append();
  const last = jetStream.last.bind(jetStream);
  vi.spyOn(jetStream, "last").mockImplementationOnce((id) => last(id).finally(loseStore));

  await relay.runOnce();
  await relay.runOnce();
  expect(await positions()).toEqual([1, 2]);
});

test("a comparison during which the store was lost counts for nothing", async () => {
  const { store, jetStream, relay, append, loseStore, positions } = await setUp();
  await append();
  await relay.runOnce();
  relay.invalidate();
  const count = jetStream.count.bind(jetStream);
  vi.spyOn(jetStream, "count")
    .mockImplementationOnce(count)
    .mockImplementationOnce(() => count().finally(loseStore));
  await relay.runOnce();

  store.onCommit((commit) => relay.committed(commit));
  await append();
  await relay.runOnce();
  expect(await positions()).toEqual([1, 2]);
});

test("nothing is handed to a connection that is down, which might send it to an emptied server", async () => {
  const { store, bus, jetStream, append, whileNatsIsDown } = await setUp();
  await append();
  await whileNatsIsDown(async () => {
    await expect.poll(() => bus.connected).toBe(false);
    const sent = bus.connection.stats().outMsgs;
    await expect(jetStream.publish("a", await readEvents(store.log, "a", 0))).rejects.toThrow();
    expect(bus.connection.stats().outMsgs).toBe(sent);
  });
});

test("relays that race publish each event once and in order, and a huge one as its envelope", async () => {
  const { store, jetStream, relay, append, published } = await setUp();
  // A service does this before it starts its relay. A new nats-server 2.9.10 can drop a request that races with its
  // first one, or with the stream's creation. That fails one pass, and a service then runs the next.
  await jetStream.count();
  const rival = new Relay(store.log, new PublishedEvents(await connectBus(servers, "source")));
  store.onCommit((commit) => relay.committed(commit));
  const slugs = Array.from({ length: 30 }, (_, index) => (index === 7 ? "x".repeat(2_000_000) : "note"));
  for (const slug of slugs) await Promise.all([append(slug), relay.runOnce(), rival.runOnce()]);
  await relay.runOnce();
  expect((await published()).map(({ position, body_omitted }) => [position, body_omitted])).toEqual(
    slugs.map((_, index) => [index + 1, index === 7]),
  );
});

test.for([
  ["max_msgs", { max_msgs: 2 }],
  ["max_bytes", { max_bytes: 1_000 }],
  ["max_msgs_per_subject", { max_msgs_per_subject: 1 }],
  ["max_age", { max_age: 200e6 }],
] as const)("what the limit %s has discarded is not published again, even by a new relay", async ([name, limit]) => {
  const { store, bus, jetStream, relay, append, loseStore, positions } = await setUp();
  await jetStream.count();
  const { streams } = await jetstreamManager(bus.connection);
  // Without the short window, JetStream would hide a second publication as a duplicate.
  await streams.update(EVENT_STREAM, { ...limit, duplicate_window: 100e6 });
  const state = async () => (await streams.info(EVENT_STREAM)).state;
  await append();
  await relay.runOnce();
  const other = { $case: "memory_forgotten", value: { slug: "other" } } as const;
  await store.systemCommand({ id: "b", full_name: "" }, ({ append }) => append(...Array(9).fill(other)));
  await relay.runOnce();
  await expect.poll(async () => (await state()).messages).toBeLessThan(name === "max_age" ? 1 : 9);

  const publish = vi.spyOn(jetStream, "publish");
  const restarted = new Relay(store.log, jetStream);
  relay.invalidate();
  for (const one of [relay, restarted]) await one.runOnce();
  expect([publish.mock.calls, relay.lag, restarted.lag]).toEqual([[], 0, 0]);
  await append();
  await restarted.runOnce();
  expect((await state()).last_seq).toBe(11);

  await loseStore();
  await relay.runOnce();
  expect(await positions()).toHaveLength(11);
});
