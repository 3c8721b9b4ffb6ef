import { shellWord } from "../../common/text/shell-quote.js";
import type { RunnerOutage } from "../../contracts/index.js";

/** Trouble that passes by itself: a rate limit, or an overloaded provider, a lost connection or a cut stream. */
const TRANSIENT = ["rate_limited", "unavailable"] as const;
/** Trouble that needs a person: a used-up quota or no credit, or a bad key or an unknown model. */
const PERMANENT = ["no_quota", "no_access"] as const;

/** The ways in which a model's provider can fail a run. None is the fault of the work. */
export const PROVIDER_ERROR_KINDS = [...TRANSIENT, ...PERMANENT] as const;

export type ProviderErrorKind = (typeof PROVIDER_ERROR_KINDS)[number];

export function isPermanent(kind: string): boolean {
  return (PERMANENT as readonly string[]).includes(kind);
}

/** An outage in a sentence, with the way out. */
export function describeOutage({ runner, host, reason, stopped, retry_at }: RunnerOutage): string {
  const state = `The runner ${JSON.stringify(runner)}${host && ` on ${host}`} ${stopped ? "is stopped" : "waits"} (${reason})`;
  return stopped
    ? `${state}: fix that and run "muster resume --runner ${shellWord(runner)}", or wait for its next try at ${retry_at}.`
    : `${state}: its next try is at ${retry_at}.`;
}
