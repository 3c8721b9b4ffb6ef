import { once } from "node:events";
import { createServer } from "node:net";
import { status } from "@grpc/grpc-js";
import pg from "pg";
import { beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { createClient, Refusal, TrackerServiceDefinition } from "../../libs/client/index.js";
import { ClaimWorkResponse, ForgetResponse, ListTagsResponse } from "../../libs/contracts/index.js";
import { createLogger } from "../../libs/server/runtime/logger.js";
import { startService } from "../../libs/server/runtime/service.js";
import { loadSettings } from "../../libs/server/runtime/settings.js";
import { gatewayService } from "../../services/gateway/service.js";
import { callGateway } from "../support/call.js";
import { sparePort } from "../support/ports.js";
import { query } from "../support/query.js";
import { useServers } from "../support/servers.js";
import { FREE_PORTS } from "../support/stack.js";
import { bearer, grpcCall, outcomeOf, post } from "./support.js";

const servers = useServers();
const repository = { owner: "acme", name: "shop" };

async function start(service, env = {}) {
  const running = await startService(service, {
    settings: loadSettings({ ...FREE_PORTS, ...env }),
    peers: ["gateway", "tracker-projection"],
    databaseUrl: servers.databaseUrl,
    natsUrl: servers.natsUrl,
    logger: createLogger("error"),
  });
  onTestFinished(running.stop);
  return running;
}

async function startGateway(env = {}) {
  const { handle, stop } = await start(gatewayService, env);
  const token = await handle.ensureAdminToken();
  const connect = (options = {}) => {
    const client = createClient({ address: handle.grpcAddress, token, retryMs: 0, ...options });
    onTestFinished(() => client.close());
    return client;
  };
  const local = { token, http_url: handle.httpUrl, grpc_address: handle.grpcAddress };
  return { ...handle, stop, connect, local, client: connect() };
}

/** Answers in the tracker's place, to show what the gateway sends over the bus. */
const startProbe = (handlers) =>
  start({ name: "tracker-projection", start: async ({ bus }) => bus.serve(TrackerServiceDefinition, handlers) });

/** Gives the calls that have reached a claim which waits until it is aborted. */
async function startWaitingProbe() {
  const calls = [];
  await startProbe({
    claimWork: async (_request, call) => {
      calls.push(call);
      await once(call.signal, "abort");
      return ClaimWorkResponse.create();
    },
  });
  return calls;
}

let gateway: Awaited<ReturnType<typeof startGateway>>;
beforeEach(async () => {
  gateway = await startGateway();
  await gateway.client.access.createRepository(repository);
});

describe("what a service is told", () => {
  test("the caller, the repository, the trace and the time that is left", async () => {
    const contexts = [];
    const answer = (codec) => async (_request, call) => contexts.push(call.context) && codec.create();
    await startProbe({ listTags: answer(ListTagsResponse), claimWork: answer(ClaimWorkResponse) });
    const traceparent = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";
    const body = '{"owner":"ACME","name":"Shop"}';
    await post(gateway, "muster.v1.TrackerService/ListTags", body, { traceparent, "muster-actor": "w%C3%B6rker" });
    await post(gateway, "muster.v1.TrackerService/ClaimWork", body, { traceparent: "nonsense" });
    await gateway.client.tracker.listTags(repository, { timeoutMs: 600_000 });

    expect(contexts[0]).toMatchObject({
      actor: { account: "admin", label: "wörker" },
      admin: true,
      repository: { full_name: "acme/shop", prefix: "shop" },
      visible: { all: true },
      trace_context: { traceparent },
      timeout_ms: 30_000,
    });
    expect([contexts[1].timeout_ms, contexts[1].trace_context]).toEqual([0, {}]);
    expect(contexts[2].timeout_ms).toBeGreaterThan(500_000);
    expect(new Set(contexts.map(({ correlation_id }) => correlation_id)).size).toBe(3);
  });

  test("that the client has hung up, over gRPC and over HTTP", async () => {
    const calls = await startWaitingProbe();
    const hangUp = new AbortController();
    const waiting = Promise.allSettled([
      gateway.client.tracker.claimWork(repository, hangUp),
      callGateway(gateway.local, "TrackerService/ClaimWork", repository, hangUp),
    ]);
    await expect.poll(() => calls.map(({ signal }) => signal.aborted)).toEqual([false, false]);
    hangUp.abort();
    await expect.poll(() => calls.map(({ signal }) => signal.aborted)).toEqual([true, true]);
    await waiting;
  });
});

test("warm calls make no query", async () => {
  await startProbe({ listTags: async () => ListTagsResponse.create() });
  const query = vi.spyOn(pg.Client.prototype, "query");
  onTestFinished(() => query.mockRestore());
  const lookups = () => query.mock.calls.filter(([{ text }]) => /"(token\w+|accounts|repositories)"/.test(text)).length;
  await gateway.client.tracker.listTags(repository);
  expect(lookups()).toBeGreaterThan(0);
  // The cache may run out of age during any one call.
  await expect
    .poll(async () => {
      query.mockClear();
      await gateway.client.tracker.listTags(repository);
      return lookups();
    })
    .toBe(0);
});

test("a long refusal fits the trailers of any client, and keeps its start and its advice", async () => {
  const message = `A cycle: ${"課題 → ".repeat(20_000)}remove an edge.`;
  await startProbe({
    listTags: () => Promise.reject(new Refusal("dependency_cycle", message, { message, id: "t-1" })),
  });
  const { code, details, info } = await grpcCall(
    gateway,
    "muster.v1.TrackerService/ListTags",
    repository,
    gateway.local.token,
  );
  expect(code).toBe(status.FAILED_PRECONDITION);
  expect(info).toEqual({ reason: "DEPENDENCY_CYCLE", domain: "muster", metadata: { id: "t-1" } });
  expect(details).toMatch(/^A cycle: [^\uFFFD]+ … [^\uFFFD]+remove an edge\.$/);
  expect(encodeURI(details).length).toBeLessThan(4_000);
});

test("the client sends a write again under the same request id", async () => {
  const ids = [];
  await startProbe({
    forget: async ({ request_id, slug }) => {
      if (ids.push(request_id) < 3) throw new Refusal("unavailable", "Not yet.");
      return ForgetResponse.create({ slug });
    },
  });
  expect(await gateway.connect({ retryMs: 60_000 }).tracker.forget({ ...repository, slug: "a" })).toEqual({
    slug: "a",
  });
  expect(ids).toEqual(Array(3).fill(ids[0]));
  expect(ids[0]).toHaveLength(36);
});

describe("revocation", () => {
  test("a role that one replica takes away ends a waiting call on another", async () => {
    const [other, calls] = [await startGateway(), await startWaitingProbe()];
    const { access } = gateway.client;
    await access.createAccount({ name: "waiter" });
    await access.addMember({ ...repository, account: "waiter", role: "write" });
    const waiting = outcomeOf(
      other.connect(await access.createToken({ account: "waiter" })).tracker.claimWork(repository),
    );
    await expect.poll(() => calls).toHaveLength(1);
    await access.addMember({ ...repository, account: "waiter", role: "read" });
    expect(await waiting).toBe("repository_write_access_required");
    await expect.poll(() => calls[0].signal.aborted).toBe(true);
  });

  test("takes hold even if no event tells of it", async () => {
    const calls = await startWaitingProbe();
    const { token, info } = await gateway.client.access.createToken({});
    const waiting = outcomeOf(gateway.connect({ token }).tracker.claimWork(repository));
    await expect.poll(() => calls).toHaveLength(1);
    await query(servers.databaseUrl, "update gateway.tokens set revoked_at = created_at where id = $1", [info.id]);
    expect(await waiting).toBe("unauthenticated");
  });

  test("the admin's token is kept while it works, and replaced after", async () => {
    const { token } = gateway.local;
    expect(await gateway.ensureAdminToken(token)).toBe(token);
    await gateway.client.access.revokeToken({ token });
    const { json } = await post(
      gateway,
      "muster.v1.AccessService/GetCaller",
      "",
      bearer(await gateway.ensureAdminToken(token)),
    );
    expect(json.account).toMatchObject({ name: "admin", admin: true });
  });
});

describe("starting and stopping", () => {
  test.each(["MUSTER_GRPC_PORT", "MUSTER_HTTP_PORT"])("a %s that is in use is one clear sentence", async (setting) => {
    const squatter = createServer().listen(0, "127.0.0.1");
    await once(squatter, "listening");
    onTestFinished(() => void squatter.close());
    const { port } = squatter.address();
    await expect(start(gatewayService, { [setting]: String(port) })).rejects.toThrow(
      `Port ${port} on 127.0.0.1 is in use: stop what listens there, or set ${setting} to another port.`,
    );
  });

  test("shutdown finishes running calls, and sends waiting ones away", async () => {
    const [calls, running] = [await startWaitingProbe(), []];
    await startProbe({ forget: ({ slug }) => new Promise((resolve) => running.push(() => resolve({ slug }))) });
    const request = { ...repository, slug: "a" };
    const answers = [
      gateway.client.tracker.forget(request),
      callGateway(gateway.local, "TrackerService/Forget", request),
    ];
    const waiting = outcomeOf(gateway.client.tracker.claimWork(repository));
    await expect.poll(() => calls.length + running.length).toBe(3);

    const stopped = gateway.stop();
    expect(await waiting).toBe("unavailable");
    for (const finish of running) finish();
    expect(await Promise.all(answers)).toEqual([{ slug: "a" }, { slug: "a" }]);
    await stopped;
    await expect(gateway.client.access.getCaller({})).rejects.toThrow("cannot be reached");
  });

  test("a watch goes on across a restart, and misses nothing", async () => {
    const samePort = { MUSTER_GRPC_PORT: String(await sparePort()) };
    const [watched, other] = [await startGateway(samePort), gateway];
    const { cursor } = await other.client.events.listEvents({ services: ["gateway"], cursor: "now" });
    const watch = watched.connect({ retryMs: 60_000 }).events.watchEvents({ services: ["gateway"], cursor });
    const heard = async () => (await watch.next()).value.event.body.value.account;
    for (const name of ["first", "second"]) {
      await other.client.access.createAccount({ name });
      expect(await heard()).toBe(name);
    }
    await watched.stop();
    await other.client.access.createAccount({ name: "meanwhile" });
    const next = heard();
    await start(gatewayService, samePort);
    expect(await next).toBe("meanwhile");
    await watch.return();
  });

  test("status tells everyone which service is down, and only administrators why", async () => {
    const { services } = await gateway.client.admin.getStatus({});
    expect(services).toMatchObject([
      { name: "gateway", ready: true, problems: [] },
      { name: "tracker-projection", ready: false, problems: [expect.stringContaining("is not running")] },
    ]);
    const narrowed = gateway.connect(await gateway.client.access.createToken({ role: "read" }));
    expect((await narrowed.admin.getStatus({})).services[1]).toMatchObject({ ready: false, problems: [] });
  });

  test("without NATS the gateway is live and not ready", async () => {
    const statusOf = async (route) => (await fetch(`${gateway.httpUrl}/${route}`)).status;
    await servers.stopNats();
    await expect.poll(() => statusOf("readyz")).toBe(503);
    expect(await statusOf("healthz")).toBe(200);
    await servers.restartNats();
    await expect.poll(() => statusOf("readyz")).toBe(200);
  });
});
