import pLimit, { type LimitFunction } from "p-limit";

/** Limits how many checks one worker runs at once. */
export class CheckSlots {
  readonly #limit: LimitFunction;

  constructor(count: number) {
    this.#limit = pLimit(count);
  }

  /** Runs `check` once a slot is free. If `signal` fires before that, this throws at once. */
  use<Value>(signal: AbortSignal, check: () => Promise<Value>): Promise<Value> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const stopWaiting = (): void => reject(signal.reason);
      signal.addEventListener("abort", stopWaiting);
      void this.#limit(() => {
        signal.removeEventListener("abort", stopWaiting);
        return signal.aborted ? undefined : check().then(resolve, reject);
      });
    });
  }
}
