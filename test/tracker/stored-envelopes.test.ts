import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { Event, Role, TrackerServiceDefinition } from "../../libs/contracts/index.js";
import { LogServiceDefinition } from "../../libs/contracts/internal.js";
import { systemContext } from "../../libs/server/bus/call.js";
import { trackerService } from "../../services/tracker-projection/service.js";
import { useServers } from "../support/servers.js";
import { connectBus, runService } from "../support/services.js";

const servers = useServers();

test("stored envelopes go only to a caller that accepts them and may see every repository", async () => {
  await runService(servers, servers.databaseUrl, trackerService);
  const bus = await connectBus(servers, "asker");
  const repository = { id: randomUUID(), full_name: "acme/shop", prefix: "t", role: Role.ROLE_WRITE, former_names: [] };
  const context = { ...systemContext(), repository };
  await bus
    .client(trackerService.name, TrackerServiceDefinition)
    .createIssue({ fields: { title: "Work" } }, { context });
  const read = (accepts_envelopes: boolean, visible = {}) =>
    bus
      .client(trackerService.name, LogServiceDefinition)
      .readEvents(
        { stream_id: repository.id, limit: 10, accepts_envelopes },
        { context: { ...context, visible: { all: true, ids: [], deleted_ids: [], ...visible } } },
      );

  const decoded = await read(false);
  expect(decoded).toMatchObject({ events: [{ type: "IssueCreated" }], envelopes: [] });
  const stored = await read(true);
  expect(stored.events).toEqual([]);
  expect(stored.envelopes.map((envelope) => Event.decode(envelope))).toEqual(decoded.events);
  expect(await read(true, { all: false })).toEqual(decoded);
  expect(await read(true, { deleted_ids: [randomUUID()] })).toEqual(decoded);
});
