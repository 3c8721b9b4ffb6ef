import { DELIVERABLES } from "../../../libs/domain/issues/vocabulary.js";
import { AGENT_ROLES } from "../../../libs/domain/triage/classify.js";
import type { Run, Work } from "../model/run.js";
import type { WorkerContext } from "./context.js";
import { retryingClient } from "./retrying-client.js";

/** The timeout of a long poll, which is below the idle timeout of common proxies. */
export const LONG_POLL = "50s";
/** The server does not learn that a worker has room again, so one that is partly full asks anew this often. */
const SHORT_POLL = "1s";

/** What a worker has room for. */
interface Room {
  readonly fullRoutes: readonly boolean[];
  /** Of the ready issues, it takes only those of priority 0. */
  readonly onlyUrgent: boolean;
}

/** Asks for a ready issue or a dispatch. `heldBack` says why none can start, if there is a reason. */
export async function takeWork(
  { client, repository, settings, terminal, host }: WorkerContext,
  waits: boolean,
  signal: AbortSignal,
  { fullRoutes, onlyUrgent }: Room = { fullRoutes: [], onlyUrgent: false },
): Promise<{ work?: Work; heldBack: string }> {
  const routes = settings.routes.map(({ filter, runner }, index) => ({
    filter,
    runners: runner,
    full: fullRoutes[index],
  }));
  const wait = onlyUrgent || fullRoutes.includes(true) ? SHORT_POLL : LONG_POLL;
  const request = {
    ...repository,
    filter: onlyUrgent ? { ...settings.filter, priority: "0" } : settings.filter,
    ...(onlyUrgent &&
      !["0", "P0"].includes(String(settings.filter?.priority ?? "0").toUpperCase()) && { takes: AGENT_ROLES }),
    wait: waits ? wait : "",
    ttl: `${settings.lease}ms`,
    runner: settings.runner,
    ...(routes.length > 0 && { routes }),
    host,
    steerable: true,
    delivers: DELIVERABLES,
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
