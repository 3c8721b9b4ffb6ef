import { once } from "node:events";
import { request as httpRequest } from "node:http";
import pg from "pg";
import { expect, onTestFinished, test } from "vitest";
import type { ServiceName } from "../../deploy/local/services.js";
import { createClient } from "../../libs/client/index.js";
import { Lane, LogServiceDefinition } from "../../libs/contracts/internal.js";
import { Bus } from "../../libs/server/bus/bus.js";
import { systemContext } from "../../libs/server/bus/call.js";
import { MAX_CALLS } from "../../libs/server/bus/capacity.js";
import { MAX_QUEUED } from "../../libs/server/event-store/command-queue.js";
import { createLogger } from "../../libs/server/runtime/logger.js";
import { bearer, grpcCall, outcomeOf } from "../gateway/support.js";
import { type Repository, useStack } from "../support/stack.js";
import { scrape } from "./scrape.js";

const RATE = 3_000;
const ROOM = MAX_CALLS[Lane.LANE_UNSPECIFIED];

const LIMITS = { MUSTER_RATE_LIMIT: `${RATE}/h`, MUSTER_WEBHOOK_RATE_LIMIT: "2/h" };
const stack = useStack({ services: ["tracker-projection", "triage"], env: LIMITS });

async function newAgent(repository: Repository) {
  const { token } = await stack.newAccount(repository);
  const client = createClient({ address: stack.local.grpc_address, token, retryMs: 0 });
  onTestFinished(() => client.close());
  return { token, tracker: client.tracker, triage: client.triage, access: client.access };
}

/** Holds a lock in a service's database until the function that it gives is called. */
async function stall(statement: string, service: ServiceName = "tracker-projection") {
  const client = new pg.Client(stack.databaseUrl(service));
  await client.connect();
  onTestFinished(() => client.end());
  await client.query(`begin; set search_path = ${service.replace("-", "_")}; ${statement}`);
  return () => client.query("rollback");
}

/** `outcomes` counts them as they come. */
function flood(count: number, call: (index: number) => Promise<unknown>) {
  const outcomes: Record<string, number> = {};
  const calls = Array.from({ length: count }, async (_, index) => {
    const outcome = await outcomeOf(call(index));
    outcomes[outcome] = (outcomes[outcome] ?? 0) + 1;
  });
  return { outcomes, done: Promise.all(calls) };
}

const PATIENT = { timeoutMs: 110_000 };

test("a repository that is stuck refuses more writes, and its heartbeats and waiting claims get through", async () => {
  const [repository, other] = [await stack.newRepository(), await stack.newRepository()];
  const { tracker } = await newAgent(repository);
  const create = () => tracker.createIssue({ ...repository, fields: { title: "Work" } }, PATIENT);
  await create();
  const { lease } = await tracker.claimWork({ ...repository, ttl: "10m" });
  const { cursor } = await stack.call("EventService/ListEvents", { ...repository, cursor: "now" });

  const resume = await stall(`select from streams where repository = 'acme/${repository.name}' for update`);
  const { outcomes, done } = flood(1 + MAX_QUEUED + 20, create);
  await expect.poll(() => outcomes).toEqual({ unavailable: 20 });
  const heartbeat = tracker.renewLease({ ...repository, lease: lease.id }, PATIENT);
  const claim = tracker.claimWork({ ...repository, wait: "100s" });
  await expect(create()).rejects.toThrow("overloaded");
  await stack.call("TrackerService/CreateIssue", { ...other, fields: { title: "Elsewhere" } });

  await resume();
  await Promise.all([done, heartbeat]);
  expect((await claim).issue.title).toBe("Work");
  expect(outcomes).toEqual({ unavailable: 20, answered: 1 + MAX_QUEUED });
  const { events } = await stack.call("EventService/ListEvents", { ...repository, cursor, limit: 2 });
  expect(events.map(({ type }) => type)).toEqual(["IssueCreated", "LeaseRenewed"]);
  const { value } = await scrape(stack.local.http_url);
  expect(value("muster_overload_refusals_total", { service: "tracker-projection", bottleneck: "queue" })).toBe(21);
});

test("a gateway that is full refuses at once, but not a heartbeat or a claim", async () => {
  const repository = await stack.newRepository();
  const { tracker, triage } = await newAgent(repository);
  await tracker.createIssue({ ...repository, fields: { title: "Work" } });

  // One service alone would be full before the gateway is, since other services call it too.
  const stalls = [await stall("lock table tags"), await stall("lock table dispatches", "triage")];
  const { outcomes, done } = flood(ROOM + 20, (index) =>
    index % 2 ? tracker.listTags(repository, PATIENT) : triage.listDispatches(repository, PATIENT),
  );
  await expect.poll(() => outcomes).toEqual({ unavailable: 20 });
  const spared = [
    tracker.claimWork(repository, PATIENT),
    tracker.renewLease({ ...repository, lease: "none" }, PATIENT),
  ].map(outcomeOf);
  await expect(tracker.listTags(repository)).rejects.toThrow("The gateway service is overloaded");
  await expect(stack.call("TrackerService/ListTags", repository)).rejects.toThrow("overloaded");

  for (const resume of stalls) await resume();
  await done;
  expect(await Promise.all(spared)).toEqual(["answered", "lease_lost"]);
  expect(await outcomeOf(tracker.listTags(repository))).toBe("answered");
});

test("a service that is full refuses at once, whichever gateways the calls come from", async () => {
  const bus = await Bus.connect("slow", stack.natsUrl, createLogger("silent"));
  onTestFinished(() => bus.close());
  let finish: () => void;
  const finished = new Promise<void>((resolve) => {
    finish = resolve;
  });
  const empty = { epoch: "", streams: [], unchanged: false };
  bus.serve(LogServiceDefinition, {
    listStreams: (_, { context }) => (context.lane ? empty : finished.then(() => empty)),
  });
  const call = (lane: Lane) =>
    bus.client("slow", LogServiceDefinition).listStreams({}, { context: { ...systemContext(), lane } });

  const { outcomes, done } = flood(ROOM + 5, () => call(Lane.LANE_UNSPECIFIED));
  await expect.poll(() => outcomes).toEqual({ unavailable: 5 });
  expect(await Promise.all([Lane.LANE_HEARTBEAT, Lane.LANE_WAITING].map(call))).toEqual([empty, empty]);
  finish();
  await done;
  expect(outcomes).toEqual({ unavailable: 5, answered: ROOM });
});

test("a token over its rate is refused on every surface, and neither its heartbeats nor other tokens are", async () => {
  const repository = await stack.newRepository();
  const { token, tracker, access } = await newAgent(repository);
  await tracker.createIssue({ ...repository, fields: { title: "Work" } });
  const { lease } = await tracker.claimWork({ ...repository, ttl: "10m" });
  let spent = 2;
  // The bucket refills by a call in each 1.2 s, so it is emptied again before each look.
  const exhaust = async () => {
    while ((await outcomeOf(access.getCaller({}))) === "answered") spent++;
  };
  await Promise.all(Array.from({ length: 20 }, exhaust));
  expect(spent).toBeGreaterThanOrEqual(RATE);

  const whenExhausted = <Result>(look: () => Promise<Result>) => expect.poll(() => exhaust().then(look));
  const overHttp = async (route: string, body: object) => {
    const headers = {
      ...bearer(token),
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
    };
    const response = await fetch(`${stack.local.http_url}/${route}`, {
      method: "POST",
      headers,
      body: JSON.stringify(body),
    });
    return `${response.status} ${response.headers.get("retry-after")} ${await response.text()}`;
  };
  await whenExhausted(() => overHttp("muster.v1.AccessService/GetCaller", {})).toMatch(/^429 [12] .*"rate_limited"/);
  const tool = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "ready_work", arguments: repository } };
  await whenExhausted(() => overHttp("mcp", tool)).toContain("rate_limited");
  await whenExhausted(() =>
    grpcCall(stack, "muster.v1.AccessService/GetCaller", new Uint8Array(), token),
  ).toMatchObject({
    code: 8,
    info: { reason: "RATE_LIMITED" },
  });
  for (let beat = 0; beat < 5; beat++) await tracker.renewLease({ ...repository, lease: lease.id });
  await stack.call("AccessService/GetCaller");
});

test("an address over its rate of webhooks is refused before its body is read, and no other address is", async () => {
  const deliver = async (localAddress: string, body?: string) => {
    const options = { method: "POST", localAddress, agent: false, headers: { "content-length": 2 } };
    const request = httpRequest(`${stack.local.http_url}/webhooks/unknown`, options).on("error", () => {});
    request.flushHeaders();
    if (body) request.end(body);
    const [{ statusCode, headers }] = await once(request, "response").finally(() => request.destroy());
    return [statusCode, Number(headers["retry-after"] ?? 0) > 0];
  };
  for (let sent = 0; sent < 2; sent++) expect(await deliver("127.0.0.1", "{}")).toEqual([404, false]);
  expect(await deliver("127.0.0.1")).toEqual([429, true]);
  // Only Linux has more than one loopback address without being told to.
  if (process.platform === "linux") expect(await deliver("127.0.0.2", "{}")).toEqual([404, false]);
});

test("an import is taken up to 2 GiB, and refused one byte past that", async () => {
  const repository = await stack.newRepository();
  const stage = (part: number, data: string) =>
    stack.call("TrackerService/StageImport", { ...repository, import_id: "huge", part, data: btoa(data) });
  await stage(0, "\n");
  // PostgreSQL copies a compressed value as it is, so 128 parts of 16 MiB take a few megabytes. One byte is left.
  const client = new pg.Client(stack.databaseUrl("tracker-projection"));
  await client.connect();
  onTestFinished(() => client.end());
  await client.query(`
    set search_path = tracker_projection;
    update import_parts set data = repeat(E'\\n', 16 * 1024 * 1024)::bytea;
    insert into import_parts (import_key, part, data, staged_at)
      select import_key, copy, data, staged_at from import_parts, generate_series(1, 127) copy;
    update import_parts set data = substr(data, 2) where part = 0`);
  await stage(128, "\n");
  const tooLarge = { reason: "too_large", message: expect.stringContaining("2 GiB") };
  await expect(stage(129, "\n")).rejects.toMatchObject(tooLarge);
  const last = { ...repository, import_id: "huge", staged_parts: 129, data: btoa("\n") };
  await expect(stack.call("TrackerService/ImportIssues", last)).rejects.toMatchObject(tooLarge);
});
