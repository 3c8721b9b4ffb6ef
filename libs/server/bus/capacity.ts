import { CallClass } from "../../contracts/internal.js";
import { Refusal } from "../../contracts/refusal.js";
import { counter } from "../telemetry/metrics.js";

/** Which limit was hit: the number of calls, their total size, or a repository's queue of writes. */
type Bottleneck = "calls" | "bytes" | "queue";

/**
 * The maximum number of concurrent calls of each class: ordinary calls, long polls that wait for work, and lease
 * heartbeats. Long polls get the most, since every idle agent has one and they cost only memory.
 */
export const MAX_CALLS: Readonly<Record<CallClass, number>> = {
  [CallClass.LANE_UNSPECIFIED]: 2_048,
  [CallClass.LANE_WAITING]: 8_192,
  [CallClass.LANE_HEARTBEAT]: 2_048,
};

const overloadRefusals = counter("muster_overload_refusals_total", "Calls refused because of overload.", [
  "service",
  "bottleneck",
]);

/** Counts an overload in the metrics, and returns the error to throw. Clients retry it automatically. */
export function overloaded(service: string, bottleneck: Bottleneck): Refusal {
  overloadRefusals.add({ service, bottleneck });
  const message = `The ${service} service is overloaded, and did not take the call: retry in a moment.`;
  return new Refusal("unavailable", message, { service, bottleneck });
}

/** Limits a service's concurrent calls. Each class has its own limit, so a flood in one cannot starve another. */
export class Capacity {
  readonly #service: string;
  readonly #taken = new Map<CallClass, number>();

  constructor(service: string) {
    this.#service = service;
  }

  /** Takes a slot, or throws if the class is full. Returns a function that frees the slot. */
  take(callClass: CallClass): () => void {
    const taken = this.#taken.get(callClass) ?? 0;
    if (taken >= MAX_CALLS[callClass]) throw overloaded(this.#service, "calls");
    this.#taken.set(callClass, taken + 1);
    return () => void this.#taken.set(callClass, (this.#taken.get(callClass) ?? 1) - 1);
  }
}
