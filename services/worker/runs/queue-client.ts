import { setTimeout as sleep } from "node:timers/promises";
import type { JsonResponse } from "../../../libs/client/json-methods.js";
import { isTransient, Refusal } from "../../../libs/contracts/refusal.js";
import type { ActiveRun } from "./active-run.js";

type Queues = JsonResponse<"MergeQueueService/GetQueue">["queues"];

const SECOND_TRY_DELAY_MS = 500;

/**
 * Returns the repository's merge queues, or undefined if the server has no merge-queue service that answers. A server
 * of release 0.1.0 has none, and neither has one that was set up for that release with a database for each service.
 */
export async function findQueues(run: ActiveRun): Promise<Queues | undefined> {
  const { context, signal } = run;
  for (let tries = 0; ; tries++) {
    try {
      const options = { signal, retries: false };
      return (await context.client.call("MergeQueueService/GetQueue", context.repository, options)).queues;
    } catch (error) {
      if (error instanceof Refusal && error.reason === "not_found") return undefined;
      if (!isTransient(error)) throw error;
      if (tries > 0 && error.reason === "unavailable") return undefined;
    }
    // If the whole server is down, this waits until it is back.
    await run.client.call("FleetService/GetRun", { ...context.repository, id: run.work.run.id });
    await sleep(SECOND_TRY_DELAY_MS, undefined, { signal });
  }
}
