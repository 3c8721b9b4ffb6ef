import { Lane } from "../../../libs/contracts/internal.js";
import type { Method } from "../../../libs/contracts/methods.js";
import { Capacity } from "../../../libs/server/bus/capacity.js";
import type { RateLimit } from "../../../libs/server/runtime/settings.js";
import type { Caller } from "../access/rights.js";
import { ByteBudget } from "./byte-budget.js";
import { RateLimiter } from "./rate-limiter.js";

export function laneOf({ rule, streaming, descriptor }: Method): Lane {
  if (rule?.heartbeat) return Lane.LANE_HEARTBEAT;
  return streaming || "wait" in descriptor.input.field ? Lane.LANE_WAITING : Lane.LANE_UNSPECIFIED;
}

/** How much this gateway takes on: in calls, in bytes, and from each token. */
export class Admission {
  readonly calls = new Capacity("gateway");
  readonly bytes = new ByteBudget();
  readonly #limiter: RateLimiter | undefined;

  constructor(rateLimit: RateLimit | undefined) {
    this.#limiter = rateLimit && new RateLimiter(rateLimit);
  }

  checkRate(caller: Caller, lane: Lane): void {
    this.#limiter?.check(bucketOf(caller, lane), performance.now());
  }

  spendRate(caller: Caller, lane: Lane): void {
    this.#limiter?.spend(bucketOf(caller, lane), performance.now());
  }
}

/** Heartbeats are counted apart, so that one busy agent does not cost those that share its token their leases. */
function bucketOf({ token }: Caller, lane: Lane): string {
  return lane === Lane.LANE_HEARTBEAT ? `${token.id} heartbeats` : token.id;
}
