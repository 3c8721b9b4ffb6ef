import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { Role, TrackerServiceDefinition } from "../../libs/contracts/index.js";
import { LogServiceDefinition } from "../../libs/contracts/internal.js";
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
  const repository = { id: randomUUID(), full_name: "acme/shop", prefix: "t", role: Role.ROLE_WRITE };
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
  const repository = { id: randomUUID(), full_name: "acme/outage", prefix: "t", role: Role.ROLE_WRITE };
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
