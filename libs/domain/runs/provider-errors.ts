import { shellWord } from "../../common/text/shell-quote.js";
import type { RunnerOutage } from "../../contracts/index.js";

/** Trouble that passes by itself: a rate limit, or an overloaded provider, a lost connection or a cut stream. */
const PASSING = ["rate_limited", "unavailable"] as const;
/** Trouble that needs a person: a used-up quota or no credit, or a bad key or an unknown model. */
const LASTING = ["no_quota", "no_access"] as const;

/** The ways in which a model's provider can fail a run. None is the fault of the work. */
export const PROVIDER_TROUBLES = [...PASSING, ...LASTING] as const;

export type ProviderTrouble = (typeof PROVIDER_TROUBLES)[number];

export function isLasting(kind: string): boolean {
  return (LASTING as readonly string[]).includes(kind);
}

/** An outage in a sentence, with the way out. */
export function describeOutage({ runner, host, reason, stopped, retry_at }: RunnerOutage): string {
  const state = `The runner ${JSON.stringify(runner)}${host && ` on ${host}`} ${stopped ? "is stopped" : "waits"} (${reason})`;
  return stopped
    ? `${state}: fix that and run "muster resume --runner ${shellWord(runner)}", or wait for its next try at ${retry_at}.`
    : `${state}: its next try is at ${retry_at}.`;
}
