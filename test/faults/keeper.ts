import { setTimeout as delay } from "node:timers/promises";
import { callGateway, type Json } from "../support/call.js";
import type { Caller } from "./caller.js";
import type { Repository, ReviewWorkspace } from "./client.js";
import type { Heartbeat } from "./history.js";

export const KEPT_TTL_MS = 10_000;
const BEAT_MS = 500;
const HOLD_MS = 4 * KEPT_TTL_MS;

/**
 * Holds one lease after another, and does all that a holder can to keep it: it sends heartbeats to every gateway,
 * without waiting for earlier ones. Returns those heartbeats once the run ends.
 */
export async function keepLeases(
  caller: Caller,
  repository: Repository,
  { operations, ending }: ReviewWorkspace,
): Promise<Heartbeat[]> {
  const heartbeats: Heartbeat[] = [];
  let count = 0;
  const write = async (method: string, request: Json): Promise<Json> => {
    const whole = { ...repository, ...request, request_id: `keeper${count++}` };
    const operation = await caller.send(`TrackerService/${method}`, whole, KEPT_TTL_MS / 5);
    operations.push(operation);
    return operation.answer;
  };

  while (!ending.aborted) {
    // Its assignee keeps other clients' claims away.
    const id = (await write("CreateIssue", { fields: { title: `Kept ${count}`, assignee: "keeper" } }))?.issue.id;
    const lease = id && (await write("ClaimWork", { id, ttl: `${KEPT_TTL_MS / 1000}s` }))?.lease.id;
    if (!lease) break;
    const beating = setInterval(() => {
      const gateways = caller.deployment.gateways();
      heartbeats.push({ lease, sentAt: Date.now() });
      for (const http_url of gateways) {
        const [gateway, signal] = [{ http_url, token: caller.token }, AbortSignal.timeout(HOLD_MS)];
        // The log shows whether it has worked.
        callGateway(gateway, "TrackerService/RenewLease", { ...repository, id, lease }, { signal }).catch(() => {});
      }
    }, BEAT_MS);
    await delay(HOLD_MS, undefined, { signal: ending }).catch(() => {});
    await write("CloseIssue", { id, lease }).finally(() => clearInterval(beating));
  }
  return heartbeats;
}
