import { setMaxListeners } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import type { Logger } from "pino";
import { Refusal } from "../../contracts/refusal.js";
import { Bus } from "../bus/bus.js";
import { fromCredentialsFile } from "../bus/credentials-file.js";
import { type OperatorConfig, operatorConfig } from "../config/operator-config.js";
import { Health } from "./health.js";
import { watchHealth } from "./service-metrics.js";
import type { Settings } from "./settings.js";

/** What each folder under `services/` exports. `Handle` is what `start` returns, such as the service's ports. */
export interface Service<Handle = void> {
  readonly name: string;
  start(context: ServiceContext): Promise<Handle>;
}

/** Everything that a service gets from the process that runs it. */
export interface ServiceContext {
  readonly name: string;
  readonly settings: Settings;
  readonly config: OperatorConfig;
  /** Holds the secrets that the configuration names. */
  readonly env: NodeJS.ProcessEnv;
  /** The names of all services in this deployment. */
  readonly peers: readonly string[];
  readonly databaseUrl: string;
  readonly logger: Logger;
  readonly bus: Bus;
  readonly health: Health;
  /** Aborted when shutdown begins. Long polls should return then. */
  readonly closing: AbortSignal;
  /** Adds a shutdown step. Steps run in reverse order, after the running calls and jobs have finished. */
  onStop(step: () => Promise<unknown> | unknown): void;
  /** Runs a background job now, and again `delayMs` after each run. A failure shows in the service's health. */
  every(delayMs: number, job: string, runOnce: () => Promise<unknown>): void;
}

interface ServiceOptions {
  readonly settings: Settings;
  readonly config?: OperatorConfig;
  readonly env?: NodeJS.ProcessEnv;
  readonly peers: readonly string[];
  readonly databaseUrl: string;
  readonly natsUrl: string;
  readonly logger: Logger;
}

export interface RunningService<Handle = void> {
  readonly name: string;
  readonly handle: Handle;
  readonly health: Health;
  /** Waits for the running calls and jobs, and releases all resources. */
  stop(): Promise<void>;
}

/** Connects a service to NATS and starts it. If that fails, nothing of it is left running. */
export async function startService<Handle>(
  service: Service<Handle>,
  { natsUrl, config = operatorConfig.parse({}), env = {}, ...options }: ServiceOptions,
): Promise<RunningService<Handle>> {
  const { name } = service;
  const logger = options.logger.child({ service: name });
  const { natsCredentialsFile: file } = options.settings;
  const authenticator = file ? fromCredentialsFile(file, logger) : undefined;
  const bus = await Bus.connect(name, natsUrl, logger, authenticator).catch((cause: Error) => {
    const suspects = file ? `MUSTER_NATS_URL and ${file}` : "MUSTER_NATS_URL";
    const message = `NATS cannot be reached (${cause.message}): check that it runs, and ${suspects}.`;
    throw new Refusal("unavailable", message, {}, { cause });
  });
  const closing = new AbortController();
  // Every long poll listens to this signal.
  setMaxListeners(0, closing.signal);
  const health = new Health();
  health.require("NATS", () => bus.connected);
  health.require("a service that is not shutting down", () => !closing.signal.aborted);
  const jobs: Promise<void>[] = [];
  const steps: (() => unknown)[] = [() => bus.close()];

  const repeat = async (delayMs: number, job: string, runOnce: () => Promise<unknown>): Promise<void> => {
    while (!closing.signal.aborted) {
      try {
        await runOnce();
        health.resolve(job);
      } catch (err) {
        if (closing.signal.aborted) return;
        if (health.report(job, `The job "${job}" is failing: the log has the cause.`))
          logger.warn({ err, job }, "a job failed");
      }
      await delay(delayMs, undefined, { signal: closing.signal }).catch(() => {});
    }
  };

  const shutDown = async (): Promise<void> => {
    closing.abort();
    await Promise.all([bus.drain(), ...jobs]);
    for (const step of steps.toReversed()) {
      try {
        await step();
      } catch (err) {
        logger.warn({ err }, "a step of shutdown failed");
      }
    }
  };
  let stopped: Promise<void> | undefined;
  const stop = (): Promise<void> => (stopped ??= shutDown());

  try {
    const handle = await service.start({
      ...options,
      config,
      env,
      name,
      logger,
      bus,
      health,
      closing: closing.signal,
      onStop: (step) => void steps.push(step),
      every: (delayMs, job, runOnce) => void jobs.push(repeat(delayMs, job, runOnce)),
    });
    // NATS must have registered the subscriptions before the service is reported as started.
    await bus.connection.flush();
    steps.push(watchHealth(name, health));
    return { name, handle, health, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
