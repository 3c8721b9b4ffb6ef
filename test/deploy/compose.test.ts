import { cpSync, existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { runOrThrow } from "../../deploy/local/programs/run-program.js";
import { SERVICE_NAMES } from "../../deploy/local/services.js";
import type { Json } from "../support/call.js";
import { PROJECT_ROOT } from "../support/cli.js";
import { LTS_MAJOR, ltsNode } from "../support/lts-node.js";
import { findTool } from "../support/tool.js";
import { type Image, runDockerfile } from "./dockerfile.js";
import { type Machine, openMachine, type Running } from "./machine.js";
import { clientsOf, expectSeparateDatabases, runMainJob } from "./main-job.js";

const compose = await findTool("docker-compose", "version", { conda: "docker-compose" });

const SERVER_PORTS = { postgres: [5432], nats: [4222, 8222] };
/** The image's settings leave these to their defaults, which other tests on this machine may have taken. */
const USUAL_PORTS = { MUSTER_GRPC_PORT: "7420", MUSTER_HTTP_PORT: "7421" };

describe.skipIf(!compose || !ltsNode)("the Dockerfile's steps and the Compose file", () => {
  let machine: Machine;
  let image: Image;
  let folder: string;
  let services: Json;
  const running: Record<string, Running> = {};

  const setUp = () => runOrThrow(join(folder, "setup.sh"), []);
  const secrets = () => readdirSync(join(folder, "secrets")).map((name) => join(folder, "secrets", name));

  async function start(name: string, service: Json) {
    const ports = SERVER_PORTS[name] ?? image.ports;
    const mounts = service.volumes.map(({ type, source, target }) =>
      type === "bind" ? [dirname(target), { [basename(target)]: readFileSync(source, "utf8") }] : [target, {}],
    );
    const scratch = (service.tmpfs ?? []).map((mount) => [mount.split(":")[0], {}]).filter(([path]) => path !== "/tmp");
    const container = await machine.start({
      name,
      image: service.image,
      command: [...(service.entrypoint ?? image.entrypoint), ...service.command],
      env: { ...(service.build && { ...USUAL_PORTS, ...image.env }), ...service.environment },
      ports,
      addresses: { [`${name}:${ports[0]}`]: ports[0] },
      mounts: Object.fromEntries([...mounts, ...scratch]),
    });
    const [, ...check] = service.healthcheck.test;
    // This machine may lack the `wget` of NATS's image.
    await container.until(async () =>
      check[0] === "wget" ? (await fetch(container.translate(check.at(-1)))).ok : [await container.exec(check)],
    );
    running[name] = container;
  }

  beforeAll(async () => {
    machine = await openMachine(ltsNode);
    const project = join(machine.folder, "project");
    for (const path of ["deploy/compose", "deploy/helm/files"]) {
      const filter = (source: string) => basename(source) !== "secrets";
      cpSync(join(PROJECT_ROOT, path), join(project, path), { recursive: true, filter });
    }
    folder = join(project, "deploy/compose");
    await setUp();
    const config = await runOrThrow(compose as string, ["--profile=*", "config", "--format=json"], {
      cwd: folder,
      env: {},
    });
    ({ services } = JSON.parse(config));
    expect(services.gateway.build.context).toBe(project);
    image = await runDockerfile(services.gateway.build.dockerfile, PROJECT_ROOT, join(machine.folder, "image"));
    for (const names of [Object.keys(SERVER_PORTS), SERVICE_NAMES]) {
      await Promise.all(names.map((name) => start(name, services[name])));
    }
  }, 900_000);
  afterAll(() => machine?.stop());

  test("the image holds no source and no development tool, and is not run as root", () => {
    expect(readdirSync(join(image.root, "app")).sort()).toEqual(["dist", "node_modules", "package.json"]);
    expect(existsSync(join(image.root, "app/node_modules/typescript"))).toBe(false);
    expect(image.user).toBe("1000:1000");
  });

  test("its files run the main job, on the base image's Node", async () => {
    expect(await running.gateway.exec([image.entrypoint[0], "--version"])).toContain(`v${LTS_MAJOR}.`);
    await runMainJob(clientsOf(running.gateway));
  });

  test("no service's credentials open another's database", () => expectSeparateDatabases(running));

  test("the backup's container writes every service's data to its volume", async () => {
    const { entrypoint, command, environment, volumes } = services.backup;
    // The loop never ends, and a signal to its shell would leave the `sleep` behind.
    const once = command.map((word) => word.replace("/app/", `${image.root}/app/`).replace(/sleep \d+/, "exit"));
    const [{ target }] = volumes;
    const backup = await machine.start({
      name: "backup",
      command: [...entrypoint, ...once],
      env: environment,
      mounts: { [target]: {} },
    });
    expect(await backup.ended, backup.log()).toBe(0);
    for (const name of SERVICE_NAMES) expect(backup.log()).toContain(`  ${name}: `);
    expect(readdirSync(backup.translate(target))).toEqual([expect.stringMatching(/^muster-.*\.backup$/)]);
  });

  test("the worker gets none of the services' secrets, and shares a network only with the gateway", () => {
    const { environment, networks } = services.worker;
    expect(Object.values(environment).filter(Boolean)).toEqual(["http://gateway:7421"]);
    const sharesOne = (name: string) => Object.keys(services[name].networks).some((network) => network in networks);
    expect(Object.keys(services).filter(sharesOne)).toEqual(["gateway", "worker"]);
  });

  test("the worker keeps its machine's name when its container is replaced", () => {
    expect(services.worker.hostname).toBe("muster-worker");
  });

  test("the secrets are private, and a second set-up keeps them", async () => {
    const contents = () => secrets().map((path) => readFileSync(path, "utf8"));
    const before = contents();
    await setUp();
    expect(contents()).toEqual(before);
    for (const path of secrets()) expect(statSync(path).mode & 0o777).toBe(0o600);
  });
});
