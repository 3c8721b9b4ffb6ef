import { randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { jetstream, jetstreamManager } from "@nats-io/jetstream";
import { connect, type NatsConnection } from "@nats-io/transport-node";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { SERVICE_NAMES } from "../../deploy/local/services.js";
import { Event } from "../../libs/contracts/index.js";
import { connectionOptions } from "../../libs/server/bus/connection-options.js";
import { EVENT_STREAM } from "../../libs/server/bus/subjects.js";
import { expectOneSentence } from "../stack/homes.js";
import type { Json } from "../support/call.js";
import { runCli } from "../support/cli.js";
import { query } from "../support/query.js";
import { newAuthority } from "./certificates.js";
import { contentOf, find, helm, render, secret } from "./helm.js";
import { type Machine, openMachine, type Running } from "./machine.js";
import { type Clients, clientsOf, expectHealthy, runMainJob } from "./main-job.js";
import { startNatsCluster } from "./nats-cluster.js";
import { containerOf, startPod, startPods } from "./pods.js";

const VALUES = {
  transcripts: { enabled: true },
  mergeQueue: { enabled: true },
  adminToken: { existingSecret: "admin" },
  tls: { existingSecret: "certificate" },
  privateCA: { existingSecret: "authority" },
  postgresql: { bundled: false, existingSecret: "databases" },
  nats: { bundled: false, existingSecret: "bus", streamReplicas: 3 },
};

describe.skipIf(!helm)("the chart on three NATS servers, with TLS from a private authority everywhere", () => {
  let machine: Machine;
  let authority: Awaited<ReturnType<typeof newAuthority>>;
  let nats: Awaited<ReturnType<typeof startNatsCluster>>;
  let secrets: Json[];
  let services: Record<string, Running>;
  let clients: Clients;
  let subscriber: NatsConnection;

  const streamInfo = async () => (await jetstreamManager(subscriber)).streams.info(EVENT_STREAM);
  const perService = (value: (name: string) => string) =>
    Object.fromEntries(SERVICE_NAMES.map((name) => [name, value(name)]));

  /** Gives each service's address. */
  async function startTlsPostgres(trial: Json[]) {
    const container = await containerOf(trial, find(trial, "StatefulSet", "muster-postgresql"));
    const settings = ["ssl=on", "ssl_cert_file=/keys/tls.crt", "ssl_key_file=/keys/tls.key", "hba_file=/keys/hba"];
    const keys = { ...(await authority.issue()), hba: "hostssl sameuser all all scram-sha-256\n" };
    const server = await machine.start({
      ...container,
      command: [...container.command, ...settings.flatMap((setting) => ["-c", setting])],
      mounts: { ...container.mounts, "/keys": keys },
    });
    await server.until(() => server.log().includes("ready to accept connections"));
    const urls = contentOf(find(trial, "Secret", "muster-postgresql"));
    return perService((name) => server.translate(urls[name]).replace("sslmode=disable", "sslmode=verify-full"));
  }

  async function restartGateway(values: object) {
    await services.gateway.stop();
    const objects = [...secrets, ...(await render({ ...VALUES, ...values }))];
    services.gateway = await startPod(machine, objects, find(objects, "Deployment", "muster-gateway"));
  }

  beforeAll(async () => {
    machine = await openMachine();
    authority = await newAuthority(machine.folder);
    const trial = await render({});
    const chart = await render(VALUES);
    const passwords = contentOf(find(trial, "Secret", "muster-nats"));
    nats = await startNatsCluster(machine, {
      accounts: contentOf(find(chart, "ConfigMap", "muster-nats-accounts"))["accounts.conf"],
      env: (await containerOf(trial, find(trial, "StatefulSet", "muster-nats"))).env,
      certificate: await authority.issue(),
    });
    const natsUrl = (user: string) => nats.url(user, passwords[`${user}.password`]);
    secrets = [
      secret("admin", { token: `mst_${randomBytes(32).toString("hex")}` }),
      secret("certificate", await authority.issue()),
      secret("authority", { "ca.crt": authority.cert }),
      secret("databases", await startTlsPostgres(trial)),
      secret("bus", perService(natsUrl)),
    ];
    services = await startPods(machine, [...secrets, ...chart], "Deployment");
    clients = clientsOf(services.gateway, authority);
    const options = connectionOptions(natsUrl("subscriber"));
    subscriber = await connect({ ...options, tls: { ...options.tls, ca: authority.cert } });
  }, 600_000);
  afterAll(async () => {
    await subscriber?.close();
    await machine?.stop();
  });

  test("the main job runs", async () => {
    await runMainJob(clients);
    expect((await streamInfo()).config.num_replicas).toBe(3);
    expect(nats.log().match(/.*Violation.*/g)).toBeNull();
    const plain = services.capture.env.MUSTER_DATABASE_URL.replace("verify-full", "disable");
    await expect(query(plain, "select 1")).rejects.toThrow(/no encryption/);
  });

  test("the loss of the stream's leader under load loses no write and no event, and repeats none", async () => {
    const repository = { owner: "acme", name: "busy" };
    const leader = (await streamInfo()).cluster?.leader as string;
    onTestFinished(() => nats.start(leader), 120_000);
    const acknowledged: string[] = [];
    await clients.grpc(async ({ access, tracker }) => {
      await access.createRepository(repository);
      let begun = 0;
      const write = async () => {
        while (begun < 160) {
          const title = `Issue ${begun++}`;
          await tracker.createIssue({ ...repository, fields: { title } });
          if (acknowledged.push(title) === 40) await nats.kill(leader);
        }
      };
      await Promise.all(Array.from({ length: 8 }, write));
      const { issues } = await tracker.listIssues({ ...repository, limit: 500 });
      expect(issues.map(({ title }) => title).sort()).toEqual(acknowledged.toSorted());
    });
    await restartGateway({});
    await runMainJob(clients);

    const positions: number[] = [];
    // NATS may place a consumer on the lost server until it has given that up, and then never answers.
    const consumer = await vi.waitFor(() => jetstream(subscriber).consumers.get(EVENT_STREAM), { timeout: 120_000 });
    for await (const message of await consumer.consume()) {
      const event = Event.decode(message.data);
      if (event.repository === "acme/busy" && event.type === "IssueCreated") positions.push(event.position);
      if (message.info.pending === 0) break;
    }
    expect(positions).toEqual(acknowledged.map((_title, index) => index + 1));
  }, 300_000);

  test("a change of `streamReplicas` reaches the stream that exists", async () => {
    for (const streamReplicas of [1, 3]) {
      await restartGateway({ nats: { ...VALUES.nats, streamReplicas } });
      await expect.poll(async () => (await streamInfo()).config.num_replicas, { timeout: 90_000 }).toBe(streamReplicas);
    }
    await expectHealthy(clients);
  }, 300_000);

  test("a client that lacks the authority, or TLS, is told so", async () => {
    expectOneSentence(await clients.cli(["repos"], { NODE_EXTRA_CA_CERTS: undefined }), 3, /NODE_EXTRA_CA_CERTS/);
    const MUSTER_URL = `http://127.0.0.1:${services.gateway.port(7421)}`;
    expectOneSentence(await clients.cli(["repos"], { MUSTER_URL }), 3, /needs https/);
    const call = (tls: boolean) => clients.grpc(({ access }) => access.getCaller({}), { tls, retryMs: 0 });
    await expect(call(true)).rejects.toThrow(/certificate .* is not trusted/);
    await expect(call(false)).rejects.toThrow(/the option "tls"/);
  });

  test("a service refuses to start on a server that it cannot trust, or with a certificate that it cannot use", async () => {
    const serve = (name: string, env: object) =>
      runCli(["serve", name], { env: { ...services[name].env, MUSTER_HTTP_PORT: "0", MUSTER_GRPC_PORT: "0", ...env } });
    const untrusting = { NODE_EXTRA_CA_CERTS: undefined };
    expectOneSentence(await serve("capture", untrusting), 3, /NATS cannot be reached.*certificate/);
    const stranger = await newAuthority(machine.folder);
    const MUSTER_DATABASE_URL = `${services.capture.env.MUSTER_DATABASE_URL}&sslrootcert=${stranger.certFile}`;
    expectOneSentence(await serve("capture", { MUSTER_DATABASE_URL }), 3, /PostgreSQL cannot be reached.*certificate/);
    expectOneSentence(
      await serve("gateway", { MUSTER_TLS_KEY_FILE: stranger.keyFile }),
      1,
      /not a certificate and its key/,
    );
  });

  test("both ports take up a new certificate without a restart, and keep the old while it is half written", async () => {
    const { MUSTER_TLS_CERT_FILE, MUSTER_TLS_KEY_FILE } = services.gateway.env;
    const next = await newAuthority(machine.folder);
    const renewed = await next.issue();
    writeFileSync(MUSTER_TLS_CERT_FILE, renewed["tls.crt"]);
    await expect.poll(() => services.gateway.log()).toContain("not a certificate and its key");
    expect((await clients.cli(["repos"])).code).toBe(0);

    writeFileSync(MUSTER_TLS_KEY_FILE, renewed["tls.key"]);
    await expect.poll(() => services.gateway.log()).toContain("loaded a new TLS certificate");
    const trusting = clientsOf(services.gateway, next);
    expect((await trusting.cli(["repos"])).code).toBe(0);
    await expectHealthy(trusting);
  });

  test("the first admin token is made once, and stays revoked across a restart", async () => {
    await restartGateway({});
    await clients.grpc(async ({ access }) => {
      expect((await access.listTokens({})).tokens).toHaveLength(1);
      await access.revokeToken({ token: services.gateway.env.MUSTER_ADMIN_TOKEN });
    });
    await restartGateway({});
    await expect(clients.grpc(({ access }) => access.getCaller({}))).rejects.toMatchObject({
      reason: "unauthenticated",
    });
  });
});
