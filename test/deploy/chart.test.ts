import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { jetstream, jetstreamManager } from "@nats-io/jetstream";
import { connect } from "@nats-io/transport-node";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { SERVICE_NAMES } from "../../deploy/local/services.js";
import { connectionOptions } from "../../libs/server/bus/connection-options.js";
import { EVENT_STREAM } from "../../libs/server/bus/subjects.js";
import { publishedEvents, tablesWith } from "../operate/traces.js";
import { newHome } from "../stack/homes.js";
import { callGateway, type Json } from "../support/call.js";
import { builtCli, PROJECT_ROOT } from "../support/cli.js";
import { newFolder } from "../support/folder.js";
import { OUTSIDE_SECRETS, type Outside, sendWebhook, sourceOf, startOutside } from "../support/outside.js";
import { query } from "../support/query.js";
import { changeTo, review } from "../support/review.js";
import { newProject, SLOW } from "../worker/project.js";
import { hasKubernetes, startApiServer } from "./api-server.js";
import { serveGit } from "./git-server.js";
import { CHART, contentOf, find, helm, render, secret } from "./helm.js";
import { type Machine, openMachine, type Running } from "./machine.js";
import { clientsOf, expectSeparateDatabases, runMainJob } from "./main-job.js";
import { containerOf, startPods } from "./pods.js";

const MONITORING = { namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": "monitoring" } } };

const SHOP = { owner: "acme", name: "shop" };
const PLANS = {
  volumes: [{ name: "plans", persistentVolumeClaim: { claimName: "plans" } }],
  volumeMounts: [{ name: "plans", mountPath: "/srv/plans" }],
};

const SIGN_ON = { issuer: "https://id.example.com", client_id: "muster", client_secret_env: "SSO_SECRET" };
const WORKER = { gitUrl: "https://git.example.com/acme/shop.git", existingSecret: "worker" };

/** Switches on all that is off by default. */
const EVERYTHING = {
  image: { repository: "registry.example.com/muster", tag: "1", pullSecrets: ["registry"] },
  services: {
    capture: { autoscaling: { enabled: false }, replicas: 3, internet: true, envFromSecrets: ["forge"] },
    gateway: { disruptionBudget: { maxUnavailable: "25%" }, env: { MUSTER_LOG_LEVEL: "debug" } },
    sources: PLANS,
  },
  defaults: {
    autoscaling: { enabled: true },
    egress: [{ ports: [{ port: 4318 }], to: [MONITORING] }],
    podLabels: { team: "platform" },
    podAnnotations: { note: "true" },
    priorityClassName: "high",
    nodeSelector: { pool: "apps" },
    tolerations: [{ key: "apps", operator: "Exists" }],
  },
  rateLimit: 100,
  transcripts: { enabled: true, retention: "7d" },
  mergeQueue: { enabled: true },
  config: { single_sign_on: SIGN_ON },
  singleSignOn: { existingSecret: "sign-on" },
  adminToken: { existingSecret: "admin" },
  tls: { existingSecret: "certificate" },
  privateCA: { existingConfigMap: "authority" },
  gatewayService: { annotations: { note: "true" } },
  ingress: {
    http: { host: "muster.example.com", className: "public", tlsSecret: "web", annotations: { note: "true" } },
    grpc: { host: "grpc.muster.example.com" },
  },
  networkPolicy: { gatewayFrom: [{ ipBlock: { cidr: "10.0.0.0/8" } }], metricsFrom: [MONITORING] },
  postgresql: { bundled: false, existingSecret: "databases" },
  nats: { bundled: false, existingSecret: "bus", credentialsSecret: "bus-users", streamReplicas: 3 },
  workers: { shop: { ...WORKER, ...PLANS, args: ["--label=docs"], pod: { nodeSelector: { pool: "agents" } } } },
  backup: { existingClaim: "backups" },
};

describe.skipIf(!helm)("rendering", () => {
  const env = (workload: Json) => workload.spec.template.spec.containers[0].env;

  test("a service's own values win over the defaults, and reach no other service", async () => {
    const objects = await render(EVERYTHING);
    const [capture, gateway] = ["capture", "gateway"].map((name) => find(objects, "Deployment", `muster-${name}`));
    const scaled = objects.filter(({ kind }) => kind === "HorizontalPodAutoscaler");
    expect(scaled.map(({ spec }) => spec.scaleTargetRef.name).sort()).toEqual(
      SERVICE_NAMES.filter((name) => name !== "capture")
        .map((name) => `muster-${name}`)
        .sort(),
    );
    expect([capture.spec.replicas, gateway.spec.replicas]).toEqual([3, undefined]);
    expect(env(gateway)).toContainEqual({ name: "MUSTER_LOG_LEVEL", value: "debug" });
    expect(env(gateway)).toContainEqual({ name: "MUSTER_RATE_LIMIT", value: "100" });
    expect(env(capture)).toContainEqual({ name: "MUSTER_LOG_LEVEL", value: "info" });
    expect(JSON.stringify(gateway)).not.toContain("forge");
    expect(JSON.stringify(capture)).not.toMatch(/MUSTER_ADMIN_TOKEN|certificate/);
    expect(JSON.stringify(capture).match(/\w+\.creds/g)).toEqual(["capture.creds", "capture.creds"]);
    const stateful = objects.filter(({ kind }) => ["Secret", "StatefulSet"].includes(kind));
    expect(stateful.map(({ metadata }) => metadata.name)).toEqual(["muster-worker-shop"]);
  });

  test("the single pod gets what each service was given, and nothing is rendered for another", async () => {
    const services = { ...EVERYTHING.services, triage: { env: { HTTPS_PROXY: "http://proxy" } } };
    const objects = await render({ ...EVERYTHING, services, mode: "single" });
    const parts = new Set(objects.map(({ metadata }) => metadata.labels["app.kubernetes.io/component"]));
    expect(SERVICE_NAMES.filter((name) => parts.has(name))).toEqual(["gateway"]);
    const single = find(objects, "Deployment", "muster-gateway");
    const { containers, volumes } = single.spec.template.spec;
    expect(containers).toMatchObject([{ args: ["serve", "all"], envFrom: [{ secretRef: { name: "forge" } }] }]);
    expect(volumes).toContainEqual(PLANS.volumes[0]);
    expect(env(single)).toContainEqual({ name: "HTTPS_PROXY", value: "http://proxy" });
    expect(env(single)).toContainEqual({ name: "MUSTER_TRANSCRIPT_RETENTION", value: "7d" });
    const { egress } = find(objects, "NetworkPolicy", "muster-gateway").spec;
    expect(egress.map(({ ports }) => ports[0].port)).toEqual([53, 4222, 5432, 443, 4318]);
  });

  test("workers reach the gateway but no server, and the backup only PostgreSQL", async () => {
    const { networkPolicy, backup } = EVERYTHING;
    const objects = await render({ networkPolicy, backup, workers: { shop: WORKER }, mode: "single" });
    const policy = (name: string) => find(objects, "NetworkPolicy", `muster-${name}`).spec;
    const callers = (name: string) =>
      policy(name).ingress[0].from.flatMap(
        ({ podSelector }) => podSelector?.matchLabels["app.kubernetes.io/component"] ?? [],
      );
    expect(["gateway", "postgresql", "nats"].map(callers)).toEqual([
      ["worker-shop"],
      ["gateway", "backup"],
      ["gateway"],
    ]);
    expect(["worker-shop", "backup"].map((name) => policy(name).egress.map(({ ports }) => ports[0].port))).toEqual([
      [53, 7421, 443],
      [53, 5432],
    ]);
  });

  test.each(["separate", "single"])(
    "for a restore, `stopped` stops all but the servers in the mode %s",
    async (mode) => {
      const { services, defaults, workers, backup } = EVERYTHING;
      const running = async (stopped: boolean) =>
        (await render({ mode, stopped, services, defaults, workers, backup }))
          .filter(({ kind }) => /^(Deployment|StatefulSet|CronJob|HorizontalPodAutoscaler)$/.test(kind))
          .filter(({ spec }) => spec.replicas !== 0 && !spec.suspend)
          .map(({ metadata }) => metadata.name);
      expect(await running(true)).toEqual(["muster-nats", "muster-postgresql"]);
      expect(await running(false)).toEqual(
        expect.arrayContaining(["muster-gateway", "muster-worker-shop", "muster-backup"]),
      );
    },
  );

  test("single sign-on gives only the gateway its secret, its public address and a way to the provider", async () => {
    const objects = await render(EVERYTHING);
    const gateway = env(find(objects, "Deployment", "muster-gateway"));
    const valueFrom = { secretKeyRef: { name: "sign-on", key: "client-secret" } };
    expect(gateway).toContainEqual({ name: "SSO_SECRET", valueFrom });
    expect(gateway).toContainEqual({ name: "MUSTER_PUBLIC_URL", value: "https://muster.example.com" });
    expect(find(objects, "NetworkPolicy", "muster-gateway").spec.egress).toContainEqual({ ports: [{ port: 443 }] });
    expect(JSON.stringify(find(objects, "Deployment", "muster-triage"))).not.toContain("sign-on");
  });

  test("with servers of one's own, an optional service is deployed only when it is asked for", async () => {
    const own = { postgresql: { bundled: false, existingSecret: "databases" } };
    expect(JSON.stringify(await render(own))).not.toMatch(/(muster-|PASSWORD_)(runs|merge.queue)/);
    const withQueue = JSON.stringify(await render({ ...own, mergeQueue: { enabled: true } }));
    expect(withQueue).toContain("muster-merge-queue");
    expect(withQueue).not.toContain("muster-runs");
    expect(JSON.stringify(await render({ transcripts: { enabled: false } }))).not.toMatch(/muster-runs|PASSWORD_runs/);
    const runs = find(await render(EVERYTHING), "Deployment", "muster-runs");
    expect(env(runs)).toContainEqual({ name: "MUSTER_TRANSCRIPT_RETENTION", value: "7d" });
  });

  test("the network policies let only the gateway be called, and only the services reach the servers", async () => {
    const objects = await render({});
    const policy = (name: string) => find(objects, "NetworkPolicy", `muster-${name}`).spec;
    const components = (peers: Json[] = []) =>
      peers.map(({ podSelector }) => podSelector.matchLabels["app.kubernetes.io/component"]);
    expect(SERVICE_NAMES.filter((name) => policy(name).ingress)).toEqual(["gateway"]);
    expect(policy("capture").egress.map(({ ports, to }) => [ports[0].port, ...components(to)])).toEqual([
      [53],
      [4222, "nats"],
      [5432, "postgresql"],
    ]);
    for (const server of ["nats", "postgresql"]) {
      expect(policy(server).ingress.map(({ from }) => components(from))).toEqual([SERVICE_NAMES.toSorted()]);
      expect(policy(server)).toMatchObject({ policyTypes: ["Ingress", "Egress"] });
      expect(policy(server).egress).toBeUndefined();
    }
  });

  test("the bundled PostgreSQL has room for the most pods that can run", async () => {
    const services = { capture: { autoscaling: { enabled: false }, replicas: 1 } };
    const objects = await render({ services, defaults: { autoscaling: { enabled: true, maxReplicas: 8 } } });
    const { args } = find(objects, "StatefulSet", "muster-postgresql").spec.template.spec.containers[0];
    const pods = (SERVICE_NAMES.length - 1) * (8 + 2) + (1 + 2);
    expect(args).toContain(`--max_connections=${pods * 20 + 20}`);
  });

  test.each([
    [{ defaults: { replica: 3 } }, /replica/],
    [{ config: { single_sign_on: SIGN_ON } }, /set publicUrl or ingress.http.host/],
    [{ nats: { streamReplicas: 3 } }, /bundled NATS is one server/],
    [{ postgresql: { bundled: false } }, /set both postgresql.bundled=false and postgresql.existingSecret/],
    [{ nats: { existingSecret: "bus" } }, /set both nats.bundled=false/],
    [{ services: { capture: { calls: ["tracker"] } } }, /capture.calls names "tracker"/],
    [{ privateCA: { existingSecret: "a", existingConfigMap: "b" } }, /only one of/],
    [{ nats: { credentialsSecret: "bus-users" } }, /bundled NATS takes passwords/],
    [{ workers: { shop: { existingSecret: "worker" } } }, /Set workers.shop.gitUrl/],
    [{ workers: { ["a".repeat(40)]: WORKER } }, /a shorter name/],
    [{ mode: "single", services: { capture: { env: { A: "1" } }, triage: { env: { A: "2" } } } }, /values of A/],
  ])("%j is refused", (values, words) => expect(render(values)).rejects.toThrow(words));
});

describe.skipIf(!hasKubernetes)("against a Kubernetes API server", () => {
  let machine: Machine;
  let cluster: Awaited<ReturnType<typeof startApiServer>>;
  let outside: Outside;
  let objects: Json[];
  let servers: Record<string, Running>;
  let services: Record<string, Running>;
  const clean = { code: 0, stderr: "" };
  const inNamespace = "--namespace=trial";

  const install = (values: object, release = "muster") =>
    cluster.helm(["upgrade", "--install", release, CHART, inNamespace, "--values=-"], values);

  const plans = () => services.sources.translate(`/srv/plans/${sourceOf(SHOP)}/tasks`);
  const gatewayUrl = () => `http://127.0.0.1:${services.gateway.port(7421)}`;
  const call = (method: string, request: object) =>
    callGateway({ http_url: gatewayUrl(), token: services.gateway.env.MUSTER_ADMIN_TOKEN }, method, request);

  async function installed(): Promise<Json[]> {
    const kinds = "deployments,statefulsets,cronjobs,services,configmaps,secrets";
    const args = ["get", kinds, inNamespace, "--selector=app.kubernetes.io/instance=muster", "--output=json"];
    return JSON.parse((await cluster.kubectl(args)).stdout).items;
  }

  async function connectAs(user: string) {
    const url = contentOf(find(objects, "Secret", "muster-nats"))[user];
    const connection = await connect(connectionOptions(servers.nats.translate(url)));
    onTestFinished(() => connection.close());
    return connection;
  }

  beforeAll(async () => {
    machine = await openMachine();
    cluster = await startApiServer(machine);
    const labels = Object.fromEntries(
      ["enforce", "warn"].map((mode) => [`pod-security.kubernetes.io/${mode}`, "restricted"]),
    );
    const namespace = { apiVersion: "v1", kind: "Namespace", metadata: { name: "trial", labels } };
    expect(await cluster.kubectl(["create", "--filename=-"], namespace)).toMatchObject(clean);

    outside = await startOutside(machine.folder, [SHOP]);
    const own = { triage: { envFromSecrets: ["forge"] }, sources: PLANS };
    expect(await install({ config: outside.config("/srv/plans"), services: own })).toMatchObject(clean);
    objects = await installed();
    servers = await startPods(machine, objects, "StatefulSet");
    services = await startPods(machine, [...objects, secret("forge", OUTSIDE_SECRETS)], "Deployment");
    mkdirSync(plans(), { recursive: true });
    await call("AccessService/CreateRepository", SHOP);
  }, 600_000);
  afterAll(async () => {
    await machine?.stop();
    await outside?.stop();
  });

  test("every option installs with no warning, also under the longest name of a release", async () => {
    expect(await install(EVERYTHING, "a".repeat(53))).toMatchObject(clean);
    expect(await install({ ...EVERYTHING, mode: "single" }, "b".repeat(53))).toMatchObject(clean);
  });

  test("the objects pass strict validation and the `restricted` level, and a pod that runs as root would not", async () => {
    const tryOut = async (values: object) => {
      const items = await render(values, "dry");
      for (const { metadata } of items) metadata.namespace = "trial";
      const args = ["create", "--dry-run=server", "--validate=strict", "--warnings-as-errors", "--filename=-"];
      return cluster.kubectl(args, { apiVersion: "v1", kind: "List", items });
    };
    expect(await tryOut({ networkPolicy: { subscribersFrom: [MONITORING] } })).toMatchObject(clean);
    expect(await tryOut(EVERYTHING)).toMatchObject(clean);
    expect(await tryOut({ defaults: { podSecurityContext: { runAsUser: 0 } } })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('violate PodSecurity "restricted'),
    });
  });

  test("a review, a webhook and a sync of a mounted folder get through, within each NATS user's rights", async () => {
    expect(await review(call, changeTo(SHOP, "one", "main"), "Rename it")).toMatchObject({
      state: "passed",
      trailer: expect.stringMatching(/^Reviewed-standards: /),
    });

    const { number } = outside.openThread(SHOP).comment("ann", "@bot the cart is empty");
    expect(await sendWebhook(gatewayUrl(), { ...SHOP, number })).toEqual({ stored: true });
    const inbox = async () => (await call("TriageService/ListInbox", SHOP)).items;
    await expect.poll(inbox).toMatchObject([{ kind: "notification" }]);
    const { item } = await call("TriageService/CaptureInboxItem", { ...SHOP, id: (await inbox())[0].id });
    expect(item.state).toBe("captured");

    const file = join(plans(), "login.md");
    writeFileSync(file, "---\nstatus: todo\n---\n");
    const { source } = await call("SourceService/SyncSource", { ...SHOP, source: sourceOf(SHOP) });
    expect(source).toMatchObject({ tasks: 1, error: "" });
    await call("TrackerService/CloseIssue", { ...SHOP, id: `${sourceOf(SHOP)}:login` });
    await expect.poll(() => readFileSync(file, "utf8")).toContain("status: done");
    expect(servers.nats.log().match(/.*Violation.*/g)).toBeNull();
  });

  test("PostgreSQL takes the connections that the chart has sized it for", async () => {
    const rows = await query(services.gateway.env.MUSTER_DATABASE_URL, "show max_connections");
    expect(rows).toEqual([{ max_connections: String(SERVICE_NAMES.length * 4 * 20 + 20) }]);
  });

  test("the installed commands, variables and Secrets run the main job, within each NATS user's rights", async () => {
    await runMainJob(clientsOf(services.gateway));
    expect(servers.nats.log().match(/.*Violation.*/g)).toBeNull();
  });

  test("a redaction reaches every database and the stream, within each NATS user's rights", async () => {
    const text = "a-password-that-was-pasted";
    const urlOfNats = servers.nats.translate(contentOf(find(objects, "Secret", "muster-nats")).subscriber);
    const placesWithText = async () => {
      const tables = SERVICE_NAMES.map((name) => tablesWith(services[name].env.MUSTER_DATABASE_URL, text));
      const isPublished = JSON.stringify(await publishedEvents(urlOfNats)).includes(text);
      return [...(await Promise.all(tables)).flat(), ...(isPublished ? ["JetStream"] : [])];
    };
    await call("CaptureService/CaptureIssue", { ...SHOP, problem: `Rotate ${text}` });
    await expect
      .poll(placesWithText)
      .toEqual(expect.arrayContaining(["capture.events", "tracker_projection.events", "JetStream"]));
    const { finished, not_reached } = await call("AdminService/Redact", { ...SHOP, text });
    expect([finished, not_reached.join()]).toEqual([true, expect.not.stringContaining("not running")]);
    expect(await placesWithText()).toEqual([]);
    expect(servers.nats.log().match(/.*Violation.*/g)).toBeNull();
  });

  test("no service's credentials open another's database", () => expectSeparateDatabases(services));

  test("the operator's configuration and its secrets reach a service", async () => {
    const values = { config: { no_such_key: 1 }, services: { capture: { envFromSecrets: ["forge"] } } };
    const changed = [secret("forge", { FORGE_TOKEN: "abc" }), ...(await render(values))];
    const container = await containerOf(changed, find(changed, "Deployment", "muster-capture"));
    const pod = await machine.start({ ...container, addresses: {} });
    expect(pod.env.FORGE_TOKEN).toBe("abc");
    await expect.poll(() => pod.log()).toMatch(/config\.yaml.*no_such_key|no_such_key.*config\.yaml/);
  });

  test("the subscriber reads the events", async () => {
    const connection = await connectAs("subscriber");
    const consumer = await jetstream(connection).consumers.get(EVENT_STREAM);
    expect((await consumer.next())?.subject).toMatch(/^muster\.events\.gateway\./);
    await expect((await jetstreamManager(connection)).streams.purge(EVENT_STREAM)).rejects.toThrow(/Permissions/);
  });

  test.each(["ACK", "FC", "ACK.domain.hash", "FC.domain.hash"])(
    "the subscriber may answer the stream on the subject %s, as older and newer servers ask it to",
    async (kind) => {
      const connection = await connectAs("subscriber");
      const statuses = connection.status()[Symbol.asyncIterator]();
      for (const stream of [EVENT_STREAM, "ANOTHER"]) connection.publish(`$JS.${kind}.${stream}.consumer.1`);
      expect((await statuses.next()).value.error.subject).toContain("ANOTHER");
    },
  );

  test.each([
    ["capture", "publish", "muster.events.tracker-projection.a.IssueClosed"],
    ["capture", "publish", "muster.rpc.gateway.a"],
    ["capture", "publish", `$JS.API.STREAM.UPDATE.${EVENT_STREAM}`],
    ["capture", "publish", `$JS.API.STREAM.MSG.DELETE.${EVENT_STREAM}`],
    ["capture", "subscribe", "muster.rpc.tracker-projection.>"],
    ["capture", "subscribe", "muster.inbox.gateway.>"],
    ["tracker-projection", "publish", "muster.rpc.capture.a"],
    ["triage", "publish", "muster.rpc.sources.a"],
    ["gateway", "publish", `$JS.API.STREAM.DELETE.${EVENT_STREAM}`],
    ["gateway", "publish", `$JS.API.STREAM.PURGE.${EVENT_STREAM}`],
    ["subscriber", "publish", "muster.rpc.tracker-projection.a"],
    ["subscriber", "subscribe", "muster.inbox.>"],
  ])("the NATS user %s may not %s to %s", async (user, action, subject) => {
    const connection = await connectAs(user);
    if (action === "publish") connection.publish(subject);
    else connection.subscribe(subject, { callback: () => {} });
    const refusals = () =>
      servers.nats
        .log()
        .split("\n")
        .filter((line) => line.includes("Violation"));
    await expect.poll(() => refusals().some((line) => line.includes(user) && line.includes(subject))).toBe(true);
  });

  test("an upgrade keeps the passwords and the data, and gives one more service a database", async () => {
    const repository = { owner: "acme", name: "kept" };
    const { grpc } = clientsOf(services.gateway);
    await grpc(({ access }) => access.createRepository(repository));

    expect(await install({ services: { "new-one": {} } })).toMatchObject(clean);
    const upgraded = await installed();
    for (const before of objects.filter(({ kind }) => kind === "Secret")) {
      expect(find(upgraded, "Secret", before.metadata.name).data).toMatchObject(before.data);
    }
    await Promise.all(Object.values(servers).map((server) => server.stop()));
    servers = await startPods(machine, upgraded, "StatefulSet");

    const url = servers.postgresql.translate(contentOf(find(upgraded, "Secret", "muster-postgresql"))["new-one"]);
    expect(await query(url, "select current_database() as name")).toEqual([{ name: "new_one" }]);
    expect(await grpc(({ access }) => access.createRepository(repository))).toMatchObject({ created: false });
  });

  test("the upgrade from 0.1.0 stops the old pods first, and later upgrades roll", async () => {
    const strategies = async () => {
      const args = ["get", "deployments", inNamespace, "--selector=app.kubernetes.io/instance=old", "--output=json"];
      return new Set(JSON.parse((await cluster.kubectl(args)).stdout).items.map(({ spec }) => spec.strategy.type));
    };
    await cluster.helm(["package", CHART, "--version=0.1.0", "--app-version=0.1.0", `--destination=${machine.folder}`]);
    expect(await cluster.helm(["install", "old", join(machine.folder, "muster-0.1.0.tgz"), inNamespace])).toMatchObject(
      clean,
    );
    expect(await strategies()).toEqual(new Set(["RollingUpdate"]));

    for (const [values, strategy] of [
      [{}, "Recreate"],
      [{ logLevel: "warn" }, "RollingUpdate"],
      [{ recreate: true }, "Recreate"],
    ] as const) {
      expect(await install(values, "old")).toMatchObject(clean);
      expect(await strategies()).toEqual(new Set([strategy]));
    }
  });

  test("each service drains on SIGTERM, and has logged no secret", async () => {
    for (const service of Object.values(services)) {
      expect(await service.stop()).toBe(0);
      expect(service.log()).not.toMatch(/(mst_|p)[0-9a-f]{64}/);
    }
  });

  describe("after an upgrade to the mode `single`", () => {
    const single = () => ({
      mode: "single",
      config: outside.config("/srv/plans"),
      services: { triage: { envFromSecrets: ["forge"] }, sources: PLANS },
      backup: { existingClaim: "backups", keep: 2 },
    });

    beforeAll(async () => {
      await Promise.all(Object.values(services).map((service) => service.stop()));
      expect(await install(single())).toMatchObject(clean);
      objects = await installed();
      services = await startPods(machine, [...objects, secret("forge", OUTSIDE_SECRETS)], "Deployment");
    }, 300_000);

    test("one pod has the earlier data, and runs the main job within each NATS user's rights", async () => {
      const workloads = objects.filter(({ kind }) => ["Deployment", "StatefulSet"].includes(kind));
      expect(workloads.map(({ spec }) => spec.replicas)).toEqual([1, 1, 1]);
      expect(await call("AccessService/CreateRepository", SHOP)).toMatchObject({ created: false });
      const tasks = services.gateway.translate(`/srv/plans/${sourceOf(SHOP)}/tasks`);
      mkdirSync(tasks, { recursive: true });
      for (const name of ["login", "logout"]) writeFileSync(join(tasks, `${name}.md`), "---\nstatus: done\n---\n");
      const { source } = await call("SourceService/SyncSource", { ...SHOP, source: sourceOf(SHOP) });
      expect(source).toMatchObject({ tasks: 2, error: "" });
      await runMainJob(clientsOf(services.gateway));
      expect(servers.nats.log().match(/.*Violation.*/g)).toBeNull();
    });

    test("a worker's pod lands a change, and at its next start refuses new settings that would keep changes in the pod", async () => {
      const repository = { owner: "acme", name: "built" };
      await call("AccessService/CreateRepository", { ...repository, prefix: "t" });
      const project = await newProject({ call, home: newFolder() }, { repository, commands: ["check"] });
      const GIT_TOKEN = "a pass$word of some length";
      const gitUrl = `${await serveGit(project.folder, GIT_TOKEN)}/origin.git`;
      expect(await install({ ...single(), workers: { shop: { ...WORKER, gitUrl } } })).toMatchObject(clean);
      const { MUSTER_ADMIN_TOKEN: MUSTER_TOKEN } = services.gateway.env;
      const all = [...(await installed()), secret("worker", { MUSTER_TOKEN, GIT_TOKEN })];
      const workload = find(all, "StatefulSet", "muster-worker-shop");
      const container = await containerOf(all, workload);
      // What the image has.
      const programs = newFolder();
      symlinkSync(await builtCli(), join(programs, "muster"));
      symlinkSync(process.execPath, join(programs, "node"));
      const command = [
        "sh",
        join(PROJECT_ROOT, "deploy/start-worker.sh"),
        ...workload.spec.template.spec.containers[0].args,
      ];
      const start = () =>
        machine.start({ ...container, command, env: { ...container.env, PATH: `${programs}:/usr/bin:/bin` } });

      const pod = await start();
      await pod.until(() => pod.log().includes("Waiting for work"));
      await project.add();
      await expect.poll(() => project.outcomes(), SLOW).toEqual(["landed"]);
      expect(await project.landed()).toEqual(["t-1"]);
      expect([project.leaksOf(GIT_TOKEN), project.leaksOf(MUSTER_TOKEN)]).toEqual([[], []]);
      const ask = "printf 'url=https://other.example.com\\n' | GIT_TERMINAL_PROMPT=0 git credential fill";
      await expect(pod.exec(["sh", "-c", ask])).rejects.toThrow(/could not read Username/);
      // What git leaves behind if a start is killed.
      await pod.exec([
        "sh",
        "-c",
        'cd "$HOME" && touch .gitconfig.lock checkout/.git/config.lock checkout/.git/index.lock',
      ]);
      expect(await pod.stop()).toBe(0);

      const settings = { ...project.settings, worker: { ...project.settings.worker, land: "branch" } };
      await project.pushOther({ "muster.yaml": JSON.stringify(settings) });
      const restarted = await start();
      expect([await restarted.ended, restarted.log()]).toEqual([1, expect.stringContaining("Changes would stay")]);
    }, 300_000);

    test("the CronJob keeps the newest backups, and one of them restores", async () => {
      const container = await containerOf(objects, find(objects, "CronJob", "muster-backup"));
      const earlier = ["muster-20200101T030000Z.backup", "muster-20200102T030000Z.backup", "muster-by-hand.backup"];
      const mounts = { "/backups": Object.fromEntries(earlier.map((name) => [name, ""])) };
      const failing = await machine.start({ ...container, mounts, env: { MUSTER_HOME: newFolder() } });
      const folder = failing.translate("/backups");
      expect([await failing.ended, readdirSync(folder)]).toEqual([1, earlier]);

      const job = await machine.start({ ...container, mounts });
      expect(await job.ended, job.log()).toBe(0);
      expect(earlier.map((name) => existsSync(join(folder, name)))).toEqual([false, true, true]);
      const [file] = readdirSync(folder).filter((name) => !earlier.includes(name));
      const restored = await newHome().cli(["restore", join(folder, file), "--json"]);
      expect(JSON.parse(restored.stdout).services.map(({ name }) => name)).toEqual(SERVICE_NAMES);
    }, 300_000);
  });
});
