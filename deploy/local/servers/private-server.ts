import { closeSync, fstatSync, readFileSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import type { Logger } from "pino";
import { type ProcessOptions, startProcess } from "../../../libs/common/process.js";
import { withRetries } from "../../../libs/common/retry.js";
import { Refusal } from "../../../libs/contracts/refusal.js";
import { openLogFile } from "../home/log-file.js";
import { forgetProcess, type ProcessKind, recordProcess, STOP_SIGNALS, stopProcess } from "../home/processes.js";
import type { Secrets } from "../home/secrets.js";
import { freePort } from "../ports.js";
import type { FetchContext } from "../programs/obtain-program.js";
import { lastErrorLine } from "../programs/run-program.js";

/** What is needed to start a private server. */
export interface ServerContext extends Omit<FetchContext, "account"> {
  readonly home: string;
  readonly secrets: Secrets;
  readonly logger: Logger;
}

interface ServerSpec {
  readonly kind: Exclude<ProcessKind, "muster">;
  readonly title: string;
  readonly logFile: string;
  /** 0 picks a free port, which is then kept across restarts. */
  readonly port: number;
  /** Called before every launch. */
  command(port: number): ServerCommand;
  /** Resolves if the server accepts connections. */
  probe(port: number): Promise<unknown>;
}

export interface ServerCommand extends ProcessOptions {
  readonly program: string;
  readonly args: readonly string[];
}

export interface PrivateServer {
  readonly port: number;
  stop(): Promise<void>;
}

interface Launched extends PrivateServer {
  readonly ended: Promise<void>;
}

/** A start is retried, because a free port can be taken meanwhile, and a killed server's children exit slowly. */
const RETRY_DELAYS_MS = [100, 500, 2_000];
const RESTART_DELAY_MS = { min: 200, max: 10_000 };
const PROBE_INTERVAL_MS = 25;
/** Long enough for recovery after a crash. */
const READY_TIMEOUT_MS = 300_000;
const STOP_GRACE_MS = 30_000;

/** Starts a server, waits until it is ready, and starts it again whenever it dies. */
export async function startPrivateServer(spec: ServerSpec, context: ServerContext): Promise<PrivateServer> {
  const start = async (): Promise<Launched> =>
    launch(spec, spec.port || (await freePort()), context.home, context.signal);
  let current = await withRetries(start, { delaysMs: RETRY_DELAYS_MS, signal: context.signal });
  const { port } = current;
  const stopping = new AbortController();
  const { signal } = stopping;
  const logger = context.logger.child({ server: spec.kind });

  const supervise = async (): Promise<void> => {
    for (let delayMs = RESTART_DELAY_MS.min; ; ) {
      await current.ended;
      if (signal.aborted) return;
      logger.error(`${spec.title} is down, and will be started again`);
      try {
        await delay(delayMs, undefined, { signal });
        current = await launch(spec, port, context.home, signal);
        delayMs = RESTART_DELAY_MS.min;
        if (signal.aborted) return current.stop();
        logger.info(`${spec.title} is running again`);
      } catch (err) {
        if (signal.aborted) return;
        delayMs = Math.min(delayMs * 2, RESTART_DELAY_MS.max);
        logger.error({ err }, `${spec.title} did not start`);
      }
    }
  };
  const supervision = supervise();
  return {
    port,
    async stop() {
      stopping.abort();
      await current.stop();
      await supervision;
    },
  };
}

async function launch(spec: ServerSpec, port: number, home: string, signal?: AbortSignal): Promise<Launched> {
  const { program, args, ...options } = spec.command(port);
  const log = openLogFile(spec.logFile);
  const logStart = fstatSync(log).size;
  // `detached` keeps Ctrl-C from reaching the server before the services have shut down.
  const { child, exit } = startProcess(program, args, { ...options, detached: true, stdio: ["ignore", log, log] });
  closeSync(log);
  if (child.pid === undefined) throw (await exit).error;
  const record = recordProcess(home, spec.kind, child.pid);
  const stopOnExit = (): void => void child.kill(STOP_SIGNALS[spec.kind]);
  process.once("exit", stopOnExit);
  const ended = exit.then(() => {
    process.off("exit", stopOnExit);
    forgetProcess(home, record);
  });
  const stop = (): Promise<void> => stopProcess(record, STOP_GRACE_MS).then(() => ended);

  const deadline = Date.now() + READY_TIMEOUT_MS;
  while (child.exitCode === null && child.signalCode === null && Date.now() < deadline && !signal?.aborted) {
    try {
      await spec.probe(port);
      return { port, ended, stop };
    } catch {
      await delay(PROBE_INTERVAL_MS);
    }
  }
  await stop();
  signal?.throwIfAborted();
  const cause = lastErrorLine(readFileSync(spec.logFile).subarray(logStart).toString()) ?? "it gave no reason";
  throw new Refusal("unavailable", `${spec.title} did not start (${cause}): see ${spec.logFile}.`);
}
