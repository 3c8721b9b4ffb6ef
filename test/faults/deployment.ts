import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import pg from "pg";
import { SERVICE_NAMES, type ServiceName } from "../../deploy/local/services.js";
import type { Teardown } from "../../deploy/local/teardown.js";
import { cleanEnv } from "../support/cli.js";
import { sparePort } from "../support/ports.js";
import { type Servers, startServers } from "../support/servers.js";
import { type Host, startHosts } from "./network.js";
import { eventually } from "./patience.js";
import { Replica } from "./replica.js";
import { type Fault, REPLICAS } from "./schedule.js";

export interface DeploymentOptions {
  /** The `muster` bundle. */
  readonly program: string;
  /** For the gateways' home and the logs. */
  readonly folder: string;
  /** Spreads the replicas over test hosts that can be cut off. The run must be in a new network namespace. */
  readonly hasHosts?: boolean;
}

export interface Deployment {
  readonly servers: Servers;
  readonly databaseUrls: ReadonlyMap<ServiceName, string>;
  readonly adminToken: string;
  /** Processes that ended without being made to. */
  readonly crashes: string[];
  /** The addresses of the gateways that are up. */
  gateways(): string[];
  /** Resolves when the fault's target is back. */
  inject(fault: Fault, workers?: readonly Replica[]): Promise<void>;
}

/** PostgreSQL, NATS, and two processes of each service. A fault can reach these and no other process. */
export async function deploy(
  { program, folder, hasHosts }: DeploymentOptions,
  settings: NodeJS.ProcessEnv,
  teardown: Teardown,
): Promise<Deployment> {
  // Each child process has a listener that takes it along at the exit.
  process.setMaxListeners(0);
  const hosts = hasHosts ? await startHosts(REPLICAS, teardown) : [];
  const servers = await startServers();
  teardown.add(servers.stop);
  for (const { address } of hosts) servers.admit(`${address}/32`);
  const home = join(folder, "home");
  const databaseUrls = new Map<ServiceName, string>();
  const replicas = new Map<string, Replica[]>();
  const crashes: string[] = [];

  for (const service of SERVICE_NAMES) {
    databaseUrls.set(service, await servers.newDatabase());
    const env = {
      ...cleanEnv(),
      ...settings,
      MUSTER_HOME: home,
      MUSTER_GRPC_PORT: "0",
      MUSTER_NATS_URL: servers.natsUrl,
      MUSTER_DATABASE_URL: databaseUrls.get(service),
    };
    const started: Replica[] = [];
    replicas.set(service, started);
    for (let index = 0; index < REPLICAS; index++) {
      const [name, host] = [`${service}-${index}`, hosts.at(index)];
      // A worker knows one gateway, which therefore has to come back at the same address.
      const port = service === "gateway" ? await sparePort() : 0;
      const replica = new Replica({
        name,
        command: [...(host?.enter ?? []), process.execPath, program, "serve", service, "--json"],
        env: { ...env, MUSTER_HOST: host?.address, MUSTER_HTTP_PORT: String(port) },
        logFile: join(folder, `${name}.log`),
        addressIn: (line) => /^\{.*"http_url":"(.*?)"/.exec(line)?.[1],
        onCrash: (crash) => crashes.push(crash),
      });
      teardown.add(() => replica.stop());
      started.push(replica);
    }
  }
  await Promise.all([...replicas.values()].flat().map((replica) => replica.started()));

  return {
    servers,
    databaseUrls,
    crashes,
    adminToken: JSON.parse(readFileSync(join(home, "local.json"), "utf8")).token,
    gateways: () => replicas.get("gateway")?.flatMap(({ url }) => url ?? []) ?? [],
    inject: (fault, workers = []) =>
      inject(fault, { servers, hosts, databaseUrls, replicas: replicas.get(fault.target) ?? workers }),
  };
}

interface Targets extends Pick<Deployment, "servers" | "databaseUrls"> {
  readonly hosts: readonly Host[];
  readonly replicas: readonly Replica[];
}

async function inject(fault: Fault, { servers, databaseUrls, hosts, replicas }: Targets): Promise<void> {
  await delay(fault.afterMs);
  switch (fault.kind) {
    case "partition":
      return hosts[fault.replica]?.partition(fault.lastsMs);
    case "lock repositories":
      return lockRepositories(databaseUrls.get("tracker-projection"), fault.lastsMs);
    case "kill worker":
    case "kill service":
      return replicas[fault.replica]?.restart("SIGKILL");
    case "pause service":
      return replicas[fault.replica]?.pause(fault.lastsMs);
    case "rolling restart":
      for (const replica of replicas) await replica.restart("SIGTERM");
      return;
    case "kill PostgreSQL":
      return servers.crashPostgres();
    case "pause NATS":
      servers.signal("nats", "SIGSTOP");
      await delay(fault.lastsMs);
      return servers.signal("nats", "SIGCONT");
    case "kill NATS":
    case "wipe NATS":
      servers.signal("nats", "SIGKILL");
      if (fault.kind === "wipe NATS") await servers.wipeNats();
      return servers.restartNats();
  }
}

/** Holds every repository's lock, as a large plan or import holds one, and waits for PostgreSQL if that is down. */
async function lockRepositories(url: string | undefined, ms: number): Promise<void> {
  const hasLocked = await eventually(async () => {
    const client = new pg.Client(url).on("error", () => {});
    try {
      await client.connect();
      await client.query("begin; select from tracker_projection.streams order by id for no key update");
      return await delay(ms, true);
    } catch {
      return false;
    } finally {
      await client.end();
    }
  });
  if (!hasLocked) throw new Error("the repositories could not be locked");
}
