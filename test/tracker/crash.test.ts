import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { Role, TrackerServiceDefinition } from "../../libs/contracts/index.js";
import { systemContext } from "../../libs/server/bus/call.js";
import { trackerService } from "../../services/tracker-projection/service.js";
import { query } from "../support/query.js";
import { useServers } from "../support/servers.js";
import { connectBus, runService } from "../support/services.js";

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
