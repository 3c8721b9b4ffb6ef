import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { jetstreamManager } from "@nats-io/jetstream";
import { expect, onTestFinished, test } from "vitest";
import { obtainProgram } from "../../../deploy/local/programs/obtain-program.js";
import { NATS_PROGRAM } from "../../../deploy/local/servers/nats.js";
import { cleanEnv } from "../../../test/support/cli.js";
import { newFolder, writeFiles } from "../../../test/support/folder.js";
import { sparePort } from "../../../test/support/ports.js";
import { useServers } from "../../../test/support/servers.js";
import { connectBus, runService } from "../../../test/support/services.js";
import { EVENT_STREAM } from "../bus/subjects.js";
import { openEventStore } from "./open-event-store.js";
import { keepStreamSettings } from "./stream-settings.js";
import type { View } from "./views.js";

const servers = useServers();
const views = { open: () => ({ apply: async () => {} }), clear: async () => {} };

/** Starts a NATS server with these arguments. By default JetStream is off. */
async function ownNats(...args: string[]) {
  const { folder, env } = await obtainProgram(NATS_PROGRAM, { env: cleanEnv(), onProgress: console.error });
  const port = await sparePort();
  const server = spawn(join(folder, "nats-server"), ["--addr", "127.0.0.1", "--port", `${port}`, ...args], { env });
  onTestFinished(async () => void (server.kill("SIGKILL") && (await once(server, "exit"))));
  let log = "";
  server.stderr.on("data", (chunk) => {
    log += chunk;
  });
  await expect.poll(() => log).toContain("Server is ready");
  return { ...servers, natsUrl: `nats://127.0.0.1:${port}` };
}

/** Starts a NATS server whose one account has 100 MB, and requires a limit for each stream. */
function smallNats() {
  const folder = newFolder();
  const config = `jetstream { store_dir: "${folder}" }
    accounts { SMALL { jetstream { max_file: 100MB, max_bytes_required: true }, users: [{ user: u, password: p }] } }
    no_auth_user: u`;
  writeFiles(folder, { "nats.conf": config });
  return ownNats("--config", join(folder, "nats.conf"));
}

const withLimit = (context, natsMaxBytes?: number) => ({ ...context, settings: { ...context.settings, natsMaxBytes } });

const startStore = async (on: typeof servers, maxBytes?: number) =>
  runService(on, await servers.newDatabase(), {
    name: "notes",
    start: (context) => openEventStore<unknown, View>(withLimit(context, maxBytes), { migrations: {}, views }),
  });

const startKeeper = async (on: typeof servers, maxBytes: number) =>
  runService(on, await servers.newDatabase(), {
    name: "keeper",
    start: async (context) => keepStreamSettings(withLimit(context, maxBytes)),
  });

test("a service refuses to start where JetStream is switched off", async () => {
  await expect(startStore(await ownNats())).rejects.toThrow(/JetStream cannot be used .* switched on/);
});

test.for([
  ["is silent", undefined],
  ["has no leader", { code: 503, err_code: 10008, description: "JetStream system temporarily unavailable" }],
] as const)("a service starts, takes writes and says what is wrong while JetStream %s", async ([, error]) => {
  const nats = await ownNats();
  // An election cannot be held open in a real cluster, so this answers as one does meanwhile.
  const { connection } = await connectBus(nats, "cluster");
  const answers = connection.subscribe("$JS.API.>", {
    callback: (_error, message) => void (error && message.respond(JSON.stringify({ error }))),
  });
  await connection.flush();

  const { handle, health } = await startStore(nats);
  const position = await handle.systemCommand({ id: "a", full_name: "" }, async (session) => {
    await session.append({ $case: "memory_forgotten", value: { slug: "x" } });
    return session.position;
  });
  expect(position).toBe(1);
  await expect.poll(async () => (await health.check()).problems.join()).toContain("publish events");
  answers.unsubscribe();
});

test("a small account that requires max_bytes gets a stream that fits, and the operator can change its limit", async () => {
  const nats = await smallNats();
  await startStore(nats);
  const { streams } = await jetstreamManager((await connectBus(nats, "operator")).connection);
  const limit = async () => (await streams.info(EVENT_STREAM)).config.max_bytes;
  expect(await limit()).toBe(64 * 2 ** 20);

  await startKeeper(nats, 2 ** 21);
  await expect.poll(limit).toBe(2 ** 21);
});

test("a limit that NATS has no room for is named, at a first start and when it is raised later", async () => {
  const [nats, advice] = [await smallNats(), /no room .*: lower MUSTER_NATS_MAX_BYTES/];
  await expect(startStore(nats, 2 ** 30)).rejects.toThrow(advice);
  await startStore(nats);
  const { health } = await startKeeper(nats, 2 ** 30);
  await expect.poll(async () => (await health.check()).problems.join()).toMatch(advice);
});
