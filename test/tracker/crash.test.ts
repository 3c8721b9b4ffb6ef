import { randomUUID } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { Role, TrackerServiceDefinition } from "../../libs/contracts/index.js";
import { LogServiceDefinition, SourcedIssueServiceDefinition } from "../../libs/contracts/internal.js";
import { systemContext } from "../../libs/server/bus/call.js";
import { trackerService } from "../../services/tracker-projection/service.js";
import { query } from "../support/query.js";
import { useServers } from "../support/servers.js";
import { connectBus, runService } from "../support/services.js";
import { letPass, TTL } from "./skip-ahead.js";

const servers = useServers();

test("an import that is under way keeps its file through a crash of PostgreSQL", async () => {
  await runService(servers, servers.databaseUrl, trackerService);
  const tracker = (await connectBus(servers, "asker")).client(trackerService.name, TrackerServiceDefinition);
  const repository = { id: randomUUID(), full_name: "acme/shop", prefix: "t", role: Role.ROLE_WRITE, former_names: [] };
  const options = { context: { ...systemContext(), repository } };
  await tracker.stageImport({ import_id: "file", data: Buffer.from('{"id":"t-1","title":"Kept"}\n') }, options);

  await servers.crashPostgres();
  const finish = () => tracker.importIssues({ request_id: "once", import_id: "file", staged_parts: 1 }, options);
  await expect.poll(finish).toMatchObject({ created: 1 });

  // The records that a merge reads lie in a table too, which a crash would empty if it were unlogged.
  expect(await query(servers.databaseUrl, "select relname from pg_class where relpersistence = 'u'")).toEqual([]);
});

test("a lease that runs out while the tracker is down is extended, and then ends", async () => {
  const first = await runService(servers, servers.databaseUrl, trackerService);
  const bus = await connectBus(servers, "asker");
  const tracker = bus.client(trackerService.name, TrackerServiceDefinition);
  const repository = {
    id: randomUUID(),
    full_name: "acme/outage",
    prefix: "t",
    role: Role.ROLE_WRITE,
    former_names: [],
  };
  const options = { context: { ...systemContext(), repository } };
  await tracker.createIssue({ fields: { title: "Work" } }, options);
  const { lease } = await tracker.claimWork({ ttl: TTL }, options);

  await first.stop();
  await letPass(lease.expires_at);
  await runService(servers, servers.databaseUrl, trackerService);

  const log = bus.client(trackerService.name, LogServiceDefinition);
  const types = async () =>
    (await log.readEvents({ stream_id: repository.id, after: 2, limit: 100 }, options)).events.map(({ type }) => type);
  await expect.poll(types, { timeout: 60_000 }).toContain("LeaseExpired");
  expect((await types())[0]).toBe("LeaseRenewed");
});

async function inNewRepository(name: string) {
  const service = await runService(servers, servers.databaseUrl, trackerService);
  const bus = await connectBus(servers, "asker");
  const repository = {
    id: randomUUID(),
    full_name: `acme/${name}`,
    prefix: "t",
    role: Role.ROLE_WRITE,
    former_names: [],
  };
  const tracker = bus.client(trackerService.name, TrackerServiceDefinition);
  return { service, bus, tracker, options: { context: { ...systemContext(), repository } } };
}

/** Waits for the event that follows a create and a claim, and expects it to be a renewal. */
async function expectLeaseExtended(bus, options) {
  const log = bus.client(trackerService.name, LogServiceDefinition);
  const request = { stream_id: options.context.repository.id, after: 2, limit: 1 };
  const next = async () => (await log.readEvents(request, options)).events;
  await expect.poll(next).toHaveLength(1);
  expect((await next())[0].type).toBe("LeaseRenewed");
}

test("a lease outlasts a long write that a crash of PostgreSQL ends", async () => {
  const { bus, tracker, options } = await inNewRepository("crashed");
  await tracker.createIssue({ fields: { title: "Work" } }, options);
  const { lease } = await tracker.claimWork({ ttl: TTL }, options);
  const stream_id = options.context.repository.id;
  const lock = `select from tracker_projection.streams where id = '${stream_id}' for update; select pg_sleep(600)`;
  const longWrite = query(servers.databaseUrl, lock).catch(() => {});
  const waitsFor = (event: string) =>
    query(servers.databaseUrl, `select from pg_stat_activity where '${event}' in (wait_event, wait_event_type)`);
  await expect.poll(() => waitsFor("PgSleep")).toHaveLength(1);
  const heartbeat = tracker.renewLease({ id: "t-1", lease: lease.id }, options).catch(() => {});
  await expect.poll(() => waitsFor("Lock")).not.toEqual([]);
  await letPass(lease.expires_at);
  // The holder is owed as long again as the stall has lasted, and that has to cover the recovery.
  await delay(4_000);
  await servers.crashPostgres();
  await Promise.all([longWrite, heartbeat]);

  await expectLeaseExtended(bus, options);
});

/** Refuses events as a full disk does, until the returned function is called. Rows that exist can still be updated. */
async function fillDisk() {
  await query(
    servers.databaseUrl,
    `create function no_room() returns trigger language plpgsql as $$ begin raise disk_full; end $$;
     create trigger no_room before insert on tracker_projection.events execute function no_room()`,
  );
  return () => query(servers.databaseUrl, "drop function no_room cascade");
}

test("a lease that runs out while a full disk refuses its heartbeats is extended", async () => {
  const { bus, tracker, options } = await inNewRepository("held");
  await tracker.createIssue({ fields: { title: "Work" } }, options);
  const { lease } = await tracker.claimWork({ ttl: TTL }, options);
  const freeDisk = await fillDisk();
  await expect(tracker.renewLease({ id: "t-1", lease: lease.id }, options)).rejects.toThrow("disk is full");
  await letPass(lease.expires_at);
  await freeDisk();

  await expectLeaseExtended(bus, options);
});

test("a full disk is named to the caller and in the status, until writes succeed again", async () => {
  const { service, tracker, options } = await inNewRepository("full");
  const create = () => tracker.createIssue({ fields: { title: "Work" } }, options);
  const problems = async () => (await service.health.check()).problems.join();
  const freeDisk = await fillDisk();
  await expect(create()).rejects.toMatchObject({
    reason: "unavailable",
    message: expect.stringMatching(/disk is full/),
  });
  expect(await problems()).toContain("disk is full");

  await freeDisk();
  const clock = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 11_000);
  onTestFinished(() => clock.mockRestore());
  expect((await create()).issue.id).toBe("t-1");
  expect(await problems()).not.toContain("disk is full");
});

test("a source's batch that arrives after a later one changes nothing", async () => {
  const { bus, tracker, options } = await inNewRepository("synced");
  const sources = bus.client(trackerService.name, SourcedIssueServiceDefinition);
  const send = async (title: string, number: number, epoch = "first") => {
    const origin = { source: "s", status: "open", category: "todo" };
    const issues = [{ id: "s:1", origin, fields: { title } }];
    const { faults, outdated } = await sources.syncIssues({ issues, batch: { source: "s", epoch, number } }, options);
    expect(faults).toEqual({});
    return [(await tracker.getIssue({ id: "s:1" }, options)).issue.title, outdated];
  };
  expect(await send("New", 8)).toEqual(["New", undefined]);
  expect(await send("Old", 7)).toEqual(["New", true]);
  expect(await send("From a new store", 1, "second")).toEqual(["From a new store", undefined]);
});
