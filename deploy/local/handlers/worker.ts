import type { Invocation } from "../../../libs/cli/framework/invocation.js";
import { type Report, report } from "../../../libs/cli/framework/report.js";
import { UsageError } from "../../../libs/cli/framework/usage-error.js";
import { startTelemetry } from "../../../libs/server/telemetry/start.js";
import { startWorker } from "../../../services/worker/service.js";
import { operatorSecretNames } from "../operator-secrets.js";
import { obtainSandboxTools } from "../programs/sandbox-tools.js";
import { listenForStop } from "./stop-signal.js";

interface Options {
  readonly once: boolean;
  readonly concurrency: number | undefined;
  readonly runner?: string;
  readonly label?: string;
  readonly requirePush: boolean;
}

const MAX_CONCURRENCY = 64;

export async function worker(invocation: Invocation<Options>): Promise<Report> {
  const { options, env, cwd, terminal } = invocation;
  const { once, concurrency = 1, runner, label, requirePush } = options;
  if (concurrency < 1 || concurrency > MAX_CONCURRENCY) {
    throw new UsageError(`--concurrency is ${concurrency}: give a number from 1 to ${MAX_CONCURRENCY}.`);
  }
  if (label?.trim() === "") throw new UsageError("--label is empty: name a label, or leave the option out.");
  const repository = await invocation.repository();
  const started = await startWorker({
    ...{ repository, cwd, env, terminal, runner, label, requirePush },
    withheld: operatorSecretNames(env),
    obtainSandboxTools: () => obtainSandboxTools({ env, onProgress: (message) => terminal.note(message) }),
  });
  const { signal } = listenForStop();
  // A worker has no metrics, and must not take the port of a server's Prometheus exporter.
  const stopTelemetry = await startTelemetry("muster-worker", {
    ...env,
    OTEL_METRICS_EXPORTER: env.OTEL_METRICS_EXPORTER && "none",
  });
  const flush = (): Promise<void> =>
    stopTelemetry().catch((error: Error) => terminal.warn(`The last traces were not sent (${error.message}).`));
  if (once) {
    const run = await started.workOnce(signal).finally(flush);
    return report({ run }, (shown) => (shown.run ? `${shown.run.job_id}: ${shown.run.outcome}` : "No work was taken."));
  }
  return report(
    { runs: await started.keepWorking(concurrency, signal).finally(flush) },
    ({ runs }) => `Stopped. Runs: ${runs}.`,
  );
}
