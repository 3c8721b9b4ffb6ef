import { randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { SERVICE_NAMES } from "../../deploy/local/services.js";
import { readPage } from "../docs/pages.js";
import { expectOneSentence } from "../stack/homes.js";
import { runCli } from "../support/cli.js";
import { query } from "../support/query.js";
import { find, helm, render, secret } from "./helm.js";
import { type Machine, openMachine, type Running } from "./machine.js";
import { clientsOf, expectHealthy, runMainJob } from "./main-job.js";
import { newOperator } from "./nats-operator.js";
import { containerOf, startPod } from "./pods.js";

const VALUES = {
  mode: "single",
  transcripts: { enabled: true },
  mergeQueue: { enabled: true },
  postgresql: { bundled: false, existingSecret: "databases" },
  nats: { bundled: false, existingSecret: "bus", credentialsSecret: "bus-users" },
};

const perService = (value: (name: string) => string) =>
  Object.fromEntries(SERVICE_NAMES.map((name) => [name, value(name)]));

describe.skipIf(!helm)("the single pod on a PostgreSQL without a superuser, and a NATS with credentials files", () => {
  const password = randomBytes(16).toString("hex");
  let machine: Machine;
  let postgres: Running;
  let nats: Running;
  let pod: Running;

  const addressOf = (role: string, database = role) =>
    `postgres://${role}:${password}@127.0.0.1:${postgres.port(5432)}/${database}`;

  async function startPostgres() {
    const trial = await render({});
    const container = await containerOf(trial, find(trial, "StatefulSet", "muster-postgresql"));
    // Every role may try every database, so only the recipe's own steps keep them apart.
    const hba = "local all postgres peer\nhost all all all scram-sha-256\n";
    postgres = await machine.start({
      ...container,
      env: { PGDATA: container.env.PGDATA },
      command: [...container.command, "-c", "hba_file=/access/hba"],
      mounts: { ...container.mounts, "/access": { hba } },
    });
    await postgres.until(() => postgres.log().includes("ready to accept connections"));
    const administrator = `create role administrator login noinherit createrole createdb password '${password}'`;
    await postgres.exec([
      "psql",
      "--host=/var/run/postgresql",
      "--port=5432",
      "--username=postgres",
      "-c",
      administrator,
    ]);
  }

  async function startNats({ config }: ReturnType<typeof newOperator>) {
    nats = await machine.start({
      name: "nats",
      command: ["nats-server", "--config=/nats/server.conf", "--addr=0.0.0.0", "--port=4222", "-js", "-sd=/nats"],
      env: {},
      ports: [4222],
      mounts: { "/nats": { "server.conf": `authorization { timeout: 10 }\n${config}` } },
    });
    await nats.until(() => nats.log().includes("Server is ready"));
  }

  const operator = newOperator();

  beforeAll(async () => {
    machine = await openMachine();
    await Promise.all([startPostgres(), startNats(operator)]);
    const roleOf = (name: string) => name.replaceAll("-", "_");
    const { code } = readPage("docs/kubernetes.md").blocks.find(({ language }) => language === "sql");
    const recipe = join(machine.folder, "recipe.sql");
    const steps = SERVICE_NAMES.map((name) => code.replaceAll("capture", roleOf(name)).replace("PASSWORD", password));
    writeFileSync(recipe, steps.join(""), { mode: 0o644 });
    await postgres.exec(["psql", addressOf("administrator", "postgres"), "--set=ON_ERROR_STOP=1", "--file", recipe]);

    // As an editor on Windows would save it.
    const edited = `\uFEFF${operator.newUser().trim().replaceAll("\n", "\r\n")}`;
    const objects = [
      secret(
        "databases",
        perService((name) => addressOf(roleOf(name))),
      ),
      secret(
        "bus",
        perService(() => `nats://127.0.0.1:${nats.port(4222)}`),
      ),
      secret("bus-users", {
        ...perService(() => operator.newUser()),
        capture: edited,
        "tracker-projection": operator.newUser(["muster.rpc.gateway.>"]),
      }),
      ...(await render(VALUES)),
    ];
    pod = await startPod(machine, objects, find(objects, "Deployment", "muster-gateway"));
  }, 600_000);
  afterAll(() => machine?.stop());

  test("the main job runs", async () => {
    await runMainJob(clientsOf(pod));
  });

  test("a lease ends although the tracker may not call the gateway, as with the accounts of 0.1.0", () =>
    clientsOf(pod).grpc(async ({ access, tracker }) => {
      const repository = { owner: "acme", name: "leases" };
      await access.createRepository(repository);
      await tracker.createIssue({ ...repository, fields: { title: "Abandoned" } });
      await tracker.claimWork({ ...repository, ttl: "2s" });
      expect((await tracker.claimWork({ ...repository, wait: "60s" })).issue?.title).toBe("Abandoned");
      expect(nats.log().match(/Violation.*muster\.rpc\.gateway/g)).toHaveLength(1);
    }));

  test("the recipe keeps a service out of another's database", () =>
    expect(query(addressOf("capture", "gateway"), "select 1")).rejects.toThrow(/permission denied for database/));

  test("a file that is missing, damaged or a stranger's is named, and its content is not", async () => {
    const file = join(machine.folder, "tried.creds");
    const env = { ...pod.env, MUSTER_HTTP_PORT: "0", MUSTER_CAPTURE_NATS_CREDENTIALS_FILE: file };
    expectOneSentence(await runCli(["serve", "capture"], { env }), 1, /tried\.creds cannot be read \(ENOENT\)/);
    for (const [text, code, words] of [
      [operator.newUser().replace(/^SU..../m, "SU"), 1, /tried\.creds does not hold a user's JWT and seed/],
      [newOperator().newUser(), 3, /Authorization Violation.*tried\.creds/i],
    ] as const) {
      writeFileSync(file, text);
      const result = await runCli(["serve", "capture"], { env });
      expectOneSentence(result, code, words);
      expect(result.stderr).not.toMatch(/SU[A-Z2-7]{40}/);
    }
  });

  test("renewed files are taken up without a restart, also after one was half written", async () => {
    const fileOf = (name: string) => pod.translate(`/etc/muster/nats/${name}.creds`);
    const next = newOperator();
    for (const name of SERVICE_NAMES)
      writeFileSync(fileOf(name), next.newUser().slice(0, name === "triage" ? 99 : undefined));
    await nats.stop();
    await startNats(next);
    await expect.poll(() => pod.log()).toContain("kept the earlier NATS credentials");
    writeFileSync(fileOf("triage"), next.newUser());
    await expectHealthy(clientsOf(pod));
  });
});
