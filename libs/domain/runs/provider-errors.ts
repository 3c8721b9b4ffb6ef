import { shellWord } from "../../common/text/shell-quote.js";
import type { RunnerOutage } from "../../contracts/index.js";

/** Errors that go away by themselves: a rate limit, an overloaded provider, or a lost connection. */
const TRANSIENT = ["rate_limited", "unavailable"] as const;
/** Errors that a person has to fix: no quota or credit, a bad key, or an unknown model. */
const PERMANENT = ["no_quota", "no_access"] as const;

/** The errors with which a model's provider can fail a run. None of them is caused by the task. */
export const PROVIDER_ERROR_KINDS = [...TRANSIENT, ...PERMANENT] as const;

export type ProviderErrorKind = (typeof PROVIDER_ERROR_KINDS)[number];

export function isPermanent(kind: string): boolean {
  return (PERMANENT as readonly string[]).includes(kind);
}

/** Describes an outage in one sentence, with what to do about it. */
export function describeOutage({ runner, host, reason, stopped, retry_at }: RunnerOutage): string {
  const state = `The runner ${JSON.stringify(runner)}${host && ` on ${host}`} ${stopped ? "is stopped" : "waits"} (${reason})`;
  return stopped
    ? `${state}: fix that and run "muster resume --runner ${shellWord(runner)}", or wait for its next try at ${retry_at}.`
    : `${state}: its next try is at ${retry_at}.`;
}
