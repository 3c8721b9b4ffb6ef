import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, chownSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { LOOPBACK } from "../../deploy/local/ports.js";
import { obtainProgram } from "../../deploy/local/programs/obtain-program.js";
import { runOrThrow } from "../../deploy/local/programs/run-program.js";
import { NATS_PROGRAM } from "../../deploy/local/servers/nats.js";
import { postgresAccount, postgresProgram } from "../../deploy/local/servers/postgres-program.js";
import { sparePort } from "../support/ports.js";

/** What a pod or a Compose service asks for, with its Secrets filled in. */
export interface Container {
  name: string;
  /** Only PostgreSQL's matters, since that refuses to run as root. */
  image?: string;
  command: string[];
  env: Record<string, string>;
  ports?: number[];
  /** Its own ports, by the `host:port` under which others call them. */
  addresses?: Record<string, number>;
  /** Files by name, by the folder that they are mounted in. */
  mounts?: Record<string, Record<string, string>>;
}

export interface Running {
  readonly name: string;
  /** As it runs here. */
  readonly env: Record<string, string>;
  log(): string;
  /** The port that stands in for one of its own. */
  port(own: number): number;
  translate(text: string): string;
  /** Waits until `probe` gives something truthy, and fails with the log if the process ends first. */
  until(probe: () => unknown): Promise<void>;
  /** Runs a command as `kubectl exec` would. */
  exec(command: string[]): Promise<string>;
  /** Its exit code, once it has ended. */
  readonly ended: Promise<number | null>;
  /** Gives the exit code. */
  stop(signal?: NodeJS.Signals): Promise<number | null>;
}

const READY_WITHIN_MS = 200_000;

/**
 * Runs containers as plain processes. It changes only what a container's namespaces would: mount points become
 * temporary folders, ports become free ones, and hosts become loopback. A container that is started again under its
 * name keeps its ports and folders.
 */
export async function openMachine(node = process.execPath) {
  const folder = mkdtempSync(join(tmpdir(), "muster-test-"));
  chmodSync(folder, 0o755);
  const context = { env: process.env, onProgress: console.error };
  const account = await postgresAccount();
  const postgres = await obtainProgram(postgresProgram(folder), { ...context, account });
  const nats = await obtainProgram(NATS_PROGRAM, context);
  const PATH = [postgres.folder, nats.folder, dirname(node), "/usr/bin", "/bin"].join(":");
  const LD_LIBRARY_PATH = postgres.env.LD_LIBRARY_PATH;
  const ports = new Map<string, number>();
  const addresses = new Map<string, string>();
  const started: Running[] = [];

  async function start(container: Container): Promise<Running> {
    const { name, mounts = {} } = container;
    const user = container.image?.startsWith("postgres:") ? account : undefined;
    const port = (own: number) => ports.get(`${name} ${own}`) as number;
    const standIns = new Map([["0.0.0.0", LOOPBACK]]);
    for (const own of container.ports ?? []) {
      if (!port(own)) ports.set(`${name} ${own}`, await sparePort());
      standIns.set(String(own), String(port(own)));
    }
    for (const [address, own] of Object.entries(container.addresses ?? {})) {
      addresses.set(address, `${LOOPBACK}:${port(own)}`);
    }
    for (const [index, path] of Object.keys(mounts).entries()) standIns.set(path, join(folder, `${name}-${index}`));
    const translate = (text: string) => replaceWords(text, new Map([...addresses, ...standIns]));

    for (const [path, files] of Object.entries(mounts)) {
      const mount = translate(path);
      mkdirSync(mount, { recursive: true });
      if (user) chownSync(mount, user.uid, user.gid);
      for (const [file, text] of Object.entries(files)) {
        writeFileSync(join(mount, file), /\.(conf|yaml)$/.test(file) ? translate(text) : text, { mode: 0o600 });
        if (user) chownSync(join(mount, file), user.uid, user.gid);
      }
    }
    const env = Object.fromEntries(Object.entries(container.env).map(([key, value]) => [key, translate(value)]));
    const options = { env: { PATH, LD_LIBRARY_PATH, ...env }, cwd: folder, ...user };
    const [program, ...args] = container.command.map(translate);
    const running: Running = {
      name,
      env,
      port,
      translate,
      exec: ([first, ...rest]) => runOrThrow(first, rest.map(translate), options),
      // PostgreSQL's image names SIGINT as its stop signal.
      ...watch(name, spawn(program, args, options), container.image?.startsWith("postgres:") ? "SIGINT" : "SIGTERM"),
    };
    started.push(running);
    return running;
  }

  return {
    folder,
    start,
    async stop() {
      for (const running of started.toReversed()) await running.stop();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

export type Machine = Awaited<ReturnType<typeof openMachine>>;

function watch(
  name: string,
  child: ChildProcess,
  stopSignal: NodeJS.Signals,
): Pick<Running, "log" | "until" | "ended" | "stop"> {
  let log = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream?.setEncoding("utf8").on("data", (text: string) => {
      log += text;
    });
  }
  let isOver = false;
  const ended = once(child, "close").then(([code]) => {
    isOver = true;
    return code;
  });
  return {
    log: () => log,
    ended,
    async until(probe) {
      const deadline = Date.now() + READY_WITHIN_MS;
      while (!(await (async () => probe())().catch(() => false))) {
        if (isOver || Date.now() > deadline) throw new Error(`${name} did not get ready:\n${log.slice(-3000)}`);
        await delay(200);
      }
    },
    stop(signal = stopSignal) {
      child.kill(signal);
      return ended;
    },
  };
}

/** In one pass, and the longest first, so that no replacement is replaced again. */
function replaceWords(text: string, standIns: Map<string, string>): string {
  const words = [...standIns.keys()].sort((a, b) => b.length - a.length).map((word) => word.replaceAll(".", "\\."));
  return text.replace(
    new RegExp(`(?<![\\w.-])(${words.join("|")})(?![\\w-])`, "g"),
    (word) => standIns.get(word) ?? "",
  );
}
