import { closeSync, fstatSync, readFileSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import type { Logger } from "pino";
import { type ProcessOptions, startProcess } from "../../../libs/common/process.js";
import { withRetries } from "../../../libs/common/retry.js";
import { Refusal } from "../../../libs/contracts/refusal.js";
import { openLogFile } from "../home/log-file.js";
import { forgetProcess, type Role, recordProcess, STOP_SIGNALS, stopProcess } from "../home/processes.js";
import type { Secrets } from "../home/secrets.js";
import { freePort } from "../ports.js";
import type { Errand } from "../programs/obtain-program.js";
import { lastComplaint } from "../programs/run-program.js";

/** What starting a private server takes. */
export interface ServerContext extends Omit<Errand, "account"> {
  readonly home: string;
  readonly secrets: Secrets;
  readonly logger: Logger;
}

export interface ServerPlan {
  readonly role: Exclude<Role, "muster">;
  readonly title: string;
  readonly logFile: string;
  /** 0 picks a free one, which restarts then keep. */
  readonly port: number;
  /** Is asked before every launch. */
  command(port: number): ServerCommand;
  /** Resolves if the server takes clients. */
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

/** A free port can be taken before the server binds it, and a killed server's children take a moment to go. */
const RETRY_DELAYS_MS = [100, 500, 2_000];
const RESTART_PAUSE_MS = { first: 200, longest: 10_000 };
const PROBE_PAUSE_MS = 25;
/** Long enough for recovery after a crash. */
const READY_WITHIN_MS = 300_000;
const STOP_GRACE_MS = 30_000;

/** Starts a server, waits until it is ready, and starts it again whenever it dies. */
export async function startPrivateServer(plan: ServerPlan, context: ServerContext): Promise<PrivateServer> {
  const start = async (): Promise<Launched> =>
    launch(plan, plan.port || (await freePort()), context.home, context.signal);
  let current = await withRetries(start, { delaysMs: RETRY_DELAYS_MS, signal: context.signal });
  const { port } = current;
  const stopping = new AbortController();
  const { signal } = stopping;
  const logger = context.logger.child({ server: plan.role });

  const supervise = async (): Promise<void> => {
    for (let pause = RESTART_PAUSE_MS.first; ; ) {
      await current.ended;
      if (signal.aborted) return;
      logger.error(`${plan.title} is down, and will be started again`);
      try {
        await delay(pause, undefined, { signal });
        current = await launch(plan, port, context.home, signal);
        pause = RESTART_PAUSE_MS.first;
        if (signal.aborted) return current.stop();
        logger.info(`${plan.title} is running again`);
      } catch (err) {
        if (signal.aborted) return;
        pause = Math.min(pause * 2, RESTART_PAUSE_MS.longest);
        logger.error({ err }, `${plan.title} did not start`);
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

async function launch(plan: ServerPlan, port: number, home: string, signal?: AbortSignal): Promise<Launched> {
  const { program, args, ...options } = plan.command(port);
  const log = openLogFile(plan.logFile);
  const logStart = fstatSync(log).size;
  // In a process group of its own, Ctrl-C does not reach it before the services have drained.
  const { child, exit } = startProcess(program, args, { ...options, detached: true, stdio: ["ignore", log, log] });
  closeSync(log);
  if (child.pid === undefined) throw (await exit).error;
  const record = recordProcess(home, plan.role, child.pid);
  const takeAlong = (): void => void child.kill(STOP_SIGNALS[plan.role]);
  process.once("exit", takeAlong);
  const ended = exit.then(() => {
    process.off("exit", takeAlong);
    forgetProcess(home, record);
  });
  const stop = (): Promise<void> => stopProcess(record, STOP_GRACE_MS).then(() => ended);

  const deadline = Date.now() + READY_WITHIN_MS;
  while (child.exitCode === null && child.signalCode === null && Date.now() < deadline && !signal?.aborted) {
    try {
      await plan.probe(port);
      return { port, ended, stop };
    } catch {
      await delay(PROBE_PAUSE_MS);
    }
  }
  await stop();
  signal?.throwIfAborted();
  const complaint = lastComplaint(readFileSync(plan.logFile).subarray(logStart).toString()) ?? "it gave no reason";
  throw new Refusal("unavailable", `${plan.title} did not start (${complaint}): see ${plan.logFile}.`);
}
