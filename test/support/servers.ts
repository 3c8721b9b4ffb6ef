import { randomBytes } from "node:crypto";
import { appendFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import pg from "pg";
import { inHome } from "../../deploy/local/home/layout.js";
import { isRunning, recordedProcesses } from "../../deploy/local/home/processes.js";
import { Secrets } from "../../deploy/local/home/secrets.js";
import { type PrivateNats, startNats } from "../../deploy/local/servers/nats.js";
import { startPostgres } from "../../deploy/local/servers/postgres.js";
import { Teardown } from "../../deploy/local/teardown.js";
import { createLogger } from "../../libs/server/runtime/logger.js";
import { cleanEnv } from "./cli.js";
import { useFixture } from "./fixture.js";
import { sparePort } from "./ports.js";

export interface Servers {
  /** An empty database. */
  databaseUrl: string;
  /** Makes another, with a role of its own. */
  newDatabase(): Promise<string>;
  /** With the services' credentials. It stays the same across restarts. */
  natsUrl: string;
  subscriber: PrivateNats["subscriber"];
  stopNats(): Promise<void>;
  /** Stops NATS, and deletes all that JetStream has stored. */
  wipeNats(): Promise<void>;
  /** Starts NATS, after stopping it if it runs. */
  restartNats(): Promise<void>;
  /** Where JetStream keeps its data. */
  natsStore: string;
  /** Sends a signal to one of these two servers. One that dies of it is started again. */
  signal(server: "nats" | "postgres", signal: NodeJS.Signals): void;
  /** Lets PostgreSQL's roles connect from these addresses too, with their passwords. */
  admit(network: string): void;
  /** Kills PostgreSQL, and waits until it has recovered. */
  crashPostgres(): Promise<void>;
  stop(): Promise<void>;
}

const RECOVERY_MS = 120_000;

async function takesClients(url: string): Promise<boolean> {
  const client = new pg.Client(url).on("error", () => {});
  try {
    await client.connect();
    return true;
  } catch {
    return false;
  } finally {
    await client.end();
  }
}

/** A real PostgreSQL and a real NATS server, without any service. */
export async function startServers(): Promise<Servers> {
  const home = mkdtempSync(join(tmpdir(), "muster-test-"));
  const context = {
    home,
    env: cleanEnv(),
    secrets: new Secrets(home),
    logger: createLogger("error"),
    onProgress: console.error,
  };
  const teardown = new Teardown();
  teardown.add(() => rmSync(home, { recursive: true, force: true }));
  try {
    let nats = await startNats(await sparePort(), context);
    teardown.add(() => nats.stop());
    const postgres = await startPostgres(context);
    teardown.add(postgres.stop);
    const newDatabase = () => postgres.provide(`test-${randomBytes(5).toString("hex")}`);
    const databaseUrl = await newDatabase();
    const natsStore = join(inHome(home, "nats"), "jetstream");
    const running = (server: string) => recordedProcesses(home).find((one) => one.kind === server && isRunning(one));
    const signal: Servers["signal"] = (server, name) => {
      const record = running(server);
      if (!record) throw new Error(`${server} is not running`);
      process.kill(record.pid, name);
    };
    return {
      databaseUrl,
      newDatabase,
      natsUrl: nats.url,
      subscriber: nats.subscriber,
      stopNats: () => nats.stop(),
      async wipeNats() {
        await nats.stop();
        rmSync(natsStore, { recursive: true, force: true });
      },
      async restartNats() {
        await nats.stop();
        nats = await startNats(nats.port, context);
      },
      natsStore,
      signal,
      admit(network) {
        appendFileSync(join(inHome(home, "postgres"), "data/pg_hba.conf"), `host all all ${network} scram-sha-256\n`);
        signal("postgres", "SIGHUP");
      },
      async crashPostgres() {
        const killed = running("postgres")?.pid;
        signal("postgres", "SIGKILL");
        for (const deadline = Date.now() + RECOVERY_MS; Date.now() < deadline; await delay(50)) {
          if (running("postgres")?.pid !== killed && (await takesClients(databaseUrl))) return;
        }
        throw new Error("PostgreSQL did not recover");
      },
      stop: () => teardown.run(),
    };
  } catch (error) {
    await teardown.run();
    throw error;
  }
}

/** One pair of servers for all tests of a file. Its members are there once the tests run. */
export function useServers(): Servers {
  return useFixture(startServers);
}
