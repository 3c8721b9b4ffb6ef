import { overloaded } from "../../../libs/server/bus/capacity.js";

const BUDGET_BYTES = 64 * 1024 * 1024;
/** Requests up to this size are limited only by their number, so that large ones cannot crowd them out. */
const FREE_BYTES = 16 * 1024;

/** One request's share of a budget. */
interface Reservation {
  /** Refuses if the budget has no room for a request of this size. */
  growTo(bytes: number): void;
  release(): void;
}

/** Limits the total memory that large requests hold. */
export class ByteBudget {
  #used = 0;

  reserve(): Reservation {
    let held = 0;
    let released = false;
    return {
      growTo: (bytes) => {
        if (released || bytes <= Math.max(FREE_BYTES, held)) return;
        if (this.#used - held + bytes > BUDGET_BYTES) throw overloaded("gateway", "bytes");
        this.#used += bytes - held;
        held = bytes;
      },
      release: () => {
        if (!released) this.#used -= held;
        released = true;
      },
    };
  }
}
