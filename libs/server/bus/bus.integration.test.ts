import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { expect, test, vi } from "vitest";
import { useServers } from "../../../test/support/servers.js";
import { connectBus } from "../../../test/support/services.js";
import { TrackerServiceDefinition } from "../../contracts/index.js";
import { type Call, systemContext } from "./call.js";
import { Caller } from "./caller.js";
import { Parts } from "./parts.js";

const servers = useServers();
const context = systemContext();
const unavailable = (words: string) => ({ reason: "unavailable", message: expect.stringContaining(words) });

/** A replica that sends back what it gets, and waits for the end of the call if it gets nothing. */
async function replica(service: string) {
  const bus = await connectBus(servers, service);
  const calls: Call[] = [];
  bus.serve(TrackerServiceDefinition, {
    async importIssues({ import_id }, call) {
      calls.push(call);
      if (import_id === "") await once(call.signal, "abort");
      return { created: 0, updated: 0, unchanged: 0, conflicts: [], warnings: [import_id] };
    },
  });
  await bus.connection.flush();
  return { bus, calls };
}

async function setUp() {
  const service = `echo-${randomBytes(4).toString("hex")}`;
  const [first, bus] = [await replica(service), await connectBus(servers, "asker")];
  const echo = async (import_id: string, options = {}) =>
    (await bus.client(service, TrackerServiceDefinition).importIssues({ import_id }, { context, ...options }))
      .warnings[0];
  const hang = async (options = {}) => {
    const outcome = echo("", options).catch((error) => error);
    await expect.poll(() => first.calls).toHaveLength(1);
    return { outcome, ended: () => first.calls[0].signal.aborted };
  };
  return { service, first, bus, echo, hang };
}

test("requests and replies of several messages each arrive whole, at one replica", async () => {
  const { service, first, echo } = await setUp();
  const second = await replica(service);
  const texts = [1_040_000, 1_048_576, 2_080_768, 3_000_000, 5_000_000].map((size) =>
    randomBytes(size / 2).toString("hex"),
  );
  const echoes = await Promise.all(texts.map((text) => echo(text)));
  expect(echoes.map((text, index) => text === texts[index])).toEqual(texts.map(() => true));
  expect(first.calls.length + second.calls.length).toBe(texts.length);
});

test("hanging up ends the call on both sides", async () => {
  const { hang } = await setUp();
  const onAbort = new AbortController();
  const { outcome, ended } = await hang({ signal: onAbort.signal });
  onAbort.abort();
  expect(await outcome).toMatchObject(unavailable("was ended"));
  await expect.poll(ended).toBe(true);
});

test("a deadline ends the call on both sides", async () => {
  const { hang } = await setUp();
  const { outcome, ended } = await hang({ context: { ...context, timeout_ms: 300 } });
  await outcome;
  await expect.poll(ended).toBe(true);
});

test("a call whose caller has died is ended, though it has no deadline", async () => {
  const { bus, hang } = await setUp();
  const { ended } = await hang();
  await bus.connection.close();
  await expect.poll(ended).toBe(true);
});

test("a call is ended when only its caller's connection broke", async () => {
  const { bus, hang } = await setUp();
  const { outcome, ended } = await hang();
  // Back before the first sign of life, so that it is not the caller's absence that ends the call.
  await bus.connection.reconnect();
  expect(await outcome).toMatchObject(unavailable("connection to NATS broke"));
  await expect.poll(ended).toBe(true);
});

test("a long call goes on while a dead replica's is given up", async () => {
  const [alive, dead] = [await setUp(), await setUp()];
  const [long, lost] = [await alive.hang(), await dead.hang()];
  await dead.first.bus.connection.close();
  expect(await lost.outcome).toMatchObject(unavailable("stopped answering"));
  expect(long.ended()).toBe(false);
  await expect(dead.echo("anybody")).rejects.toMatchObject(unavailable("is not running"));
});

test("calls fail at once while NATS is down, and work again when it is back", async () => {
  const { echo, hang } = await setUp();
  const { outcome, ended } = await hang();
  await servers.stopNats();
  expect(await outcome).toMatchObject(unavailable("connection to NATS broke"));
  await expect.poll(ended).toBe(true);
  await expect(echo("early")).rejects.toMatchObject(unavailable("NATS is down"));
  await servers.restartNats();
  await expect.poll(() => echo("again")).toBe("again");
});

test("a large request to a service that is down is not kept in memory", async () => {
  const { connection } = await connectBus(servers, "asker");
  const parts = new Parts(connection, "parts");
  const asked = new Caller(connection, parts, "replies").request("down", "any", new Uint8Array(3_000_000), { context });
  expect(parts.pending).toBe(1);
  await expect(asked).rejects.toMatchObject(unavailable("is not running"));
  expect(parts.pending).toBe(0);
});

test("a replica that drained while NATS was down starts no call once NATS is back", async () => {
  const { first, bus, echo } = await setUp();
  await servers.stopNats();
  await expect.poll(() => first.bus.connected).toBe(false);
  // The client would end the subscriptions at its next attempt to connect, which may also succeed before that.
  vi.spyOn(first.bus.connection.protocol, "flush").mockReturnValue(new Promise(() => {}));
  await first.bus.drain();
  vi.restoreAllMocks();
  await servers.restartNats();
  await expect.poll(() => first.bus.connected && bus.connected).toBe(true);
  await first.bus.connection.flush();

  await expect(echo("late")).rejects.toMatchObject(unavailable("is shutting down"));
  expect(first.calls).toEqual([]);
});
