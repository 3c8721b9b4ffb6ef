import type { Call } from "../../../../libs/server/bus/call.js";
import { unavailable } from "../../../../libs/server/bus/caller.js";
import { retryOnMessage } from "../../../../libs/server/bus/retry-on-message.js";
import { eventSubject } from "../../../../libs/server/bus/subjects.js";
import type { ServiceContext } from "../../../../libs/server/runtime/service.js";

/**
 * Repeats `attempt` whenever one of `services` has an event in the call's repository, until it gives something or
 * `waitMs` is over.
 *
 * @param attempt Is told whether this try is the last.
 */
export async function waitForWork<Work>(
  { bus, name, closing }: ServiceContext,
  call: Call,
  { waitMs, services }: { waitMs: number; services: readonly string[] },
  attempt: (last: boolean) => Promise<Work | undefined>,
): Promise<Work | undefined> {
  if (waitMs === 0) return attempt(true);
  const subject = services.map((service) => eventSubject(service, call.repository.id, "*"));
  const work = await withEitherSignal(call.signal, closing, (signal) =>
    retryOnMessage(bus, { subject, waitMs, signal }, attempt),
  );
  // "No work" would be a lie. The caller's retry reaches another replica.
  if (!work && closing.aborted) throw unavailable(name, "is shutting down");
  return work;
}

/** `AbortSignal.any` would do, but on Node 20 it leaks an entry in the long-lived signal for every call. */
async function withEitherSignal<Result>(
  first: AbortSignal,
  second: AbortSignal,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const either = new AbortController();
  const abort = (): void => either.abort();
  for (const signal of [first, second]) {
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
  }
  try {
    return await work(either.signal);
  } finally {
    for (const signal of [first, second]) signal.removeEventListener("abort", abort);
  }
}
