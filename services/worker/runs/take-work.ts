import type { Run, Work } from "../model/run.js";
import type { WorkerContext } from "./context.js";
import { retryingClient } from "./retrying-client.js";

/** The timeout of a long poll, which is below the idle timeout of common proxies. */
export const LONG_POLL = "50s";

/** Asks for a ready issue or a dispatch. `heldBack` says why none can start, if there is a reason. */
export async function takeWork(
  { client, repository, settings, terminal, host }: WorkerContext,
  waits: boolean,
  signal: AbortSignal,
): Promise<{ work?: Work; heldBack: string }> {
  const request = {
    ...repository,
    filter: settings.filter,
    wait: waits ? LONG_POLL : "",
    ttl: `${settings.lease}ms`,
    runner: settings.runner,
    host,
    steerable: true,
    max_attempts: settings.max_attempts,
    back_off: `${settings.back_off}ms`,
  };
  const onOutage = (): void => terminal.warn("The server does not answer. Waiting for it to come back.");
  const asking = waits ? retryingClient(client, Number.POSITIVE_INFINITY, signal, onOutage) : client;
  try {
    const { run, lease, job, held_back, ...about } = await asking.call("FleetService/StartRun", request, { signal });
    return { heldBack: held_back, ...(run && lease && job && { work: { ...about, run: run as Run, lease, job } }) };
  } catch (error) {
    if (signal.aborted) return { heldBack: "" };
    throw error;
  }
}
