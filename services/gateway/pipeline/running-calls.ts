import { setTimeout as delay } from "node:timers/promises";
import { CallClass } from "../../../libs/contracts/internal.js";
import type { Method } from "../../../libs/contracts/methods.js";
import { Refusal } from "../../../libs/contracts/refusal.js";
import { callClassOf } from "./call-class.js";

const DRAIN_TIMEOUT_MS = 10_000;
/** A long poll is most likely idle, and would use up any timeout. */
const LONG_POLL_DRAIN_TIMEOUT_MS = 500;
const POLL_MS = 10;

function shuttingDown(): Refusal {
  return new Refusal("unavailable", "The gateway is shutting down: send the call again.");
}

/** The calls that are running, keyed by the controller that aborts each. */
export class RunningCalls {
  readonly #calls = new Map<AbortController, Method>();
  #draining = false;

  add(abort: AbortController, method: Method): void {
    if (this.#draining) throw shuttingDown();
    this.#calls.set(abort, method);
  }

  delete(abort: AbortController): void {
    this.#calls.delete(abort);
  }

  /** Refuses new calls, waits for the running ones, and aborts those that do not finish in time. */
  async drain(): Promise<void> {
    this.#draining = true;
    const start = performance.now();
    while (this.#calls.size > 0) {
      for (const [abort, method] of this.#calls) {
        const isLongPoll = callClassOf(method) === CallClass.LANE_WAITING;
        if (performance.now() - start < (isLongPoll ? LONG_POLL_DRAIN_TIMEOUT_MS : DRAIN_TIMEOUT_MS)) continue;
        abort.abort(shuttingDown());
        this.#calls.delete(abort);
      }
      await delay(POLL_MS);
    }
  }
}
