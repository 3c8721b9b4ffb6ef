import { Lane } from "../../contracts/internal.js";
import { Refusal } from "../../contracts/refusal.js";
import { counter } from "../telemetry/metrics.js";

/** Where work can pile up. */
export type Bottleneck = "calls" | "bytes" | "queue";

/** A waiting call costs little but memory, and there is one for each idle agent. */
export const MAX_CALLS: Readonly<Record<Lane, number>> = {
  [Lane.LANE_UNSPECIFIED]: 2_048,
  [Lane.LANE_WAITING]: 8_192,
  [Lane.LANE_HEARTBEAT]: 2_048,
};

const overloadRefusals = counter("muster_overload_refusals_total", "Calls refused for lack of room.", [
  "service",
  "bottleneck",
]);

/** Counts a call as refused for overload, and gives its refusal. Clients send such a call again by themselves. */
export function overloaded(service: string, bottleneck: Bottleneck): Refusal {
  overloadRefusals.add({ service, bottleneck });
  const message = `The ${service} service is overloaded, and did not take the call: send it again in a moment.`;
  return new Refusal("unavailable", message, { service, bottleneck });
}

/** Bounds the calls that a service has in hand. Each lane has room of its own, so a flood in one starves no other. */
export class Capacity {
  readonly #service: string;
  readonly #taken = new Map<Lane, number>();

  constructor(service: string) {
    this.#service = service;
  }

  /** Refuses if the lane is full, and else gives the function that frees the place. */
  take(lane: Lane): () => void {
    const taken = this.#taken.get(lane) ?? 0;
    if (taken >= MAX_CALLS[lane]) throw overloaded(this.#service, "calls");
    this.#taken.set(lane, taken + 1);
    return () => void this.#taken.set(lane, (this.#taken.get(lane) ?? 1) - 1);
  }
}
