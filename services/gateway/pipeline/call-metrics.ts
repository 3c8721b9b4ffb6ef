import type { Method } from "../../../libs/contracts/methods.js";
import type { Refusal } from "../../../libs/contracts/refusal.js";
import { counter, timer } from "../../../libs/server/telemetry/metrics.js";

const durations = timer("muster_call_duration_seconds", "Unary calls at the gateway, answered or refused.", [
  "method",
  "long_running",
]);
const refusals = counter("muster_refusals_total", "Calls that the gateway answered with a refusal.", [
  "method",
  "reason",
]);

export function timeCall({ path, rule, streaming }: Method, startedAt: number): void {
  if (!streaming) durations.stop({ method: path, long_running: String(rule?.long_running ?? false) }, startedAt);
}

/** Counts a refusal and returns it. `method` is undefined if the call was refused before its method was known. */
export function countRefusal(method: Method | undefined, refusal: Refusal): Refusal {
  refusals.add({ method: method?.path ?? "", reason: refusal.reason });
  return refusal;
}
