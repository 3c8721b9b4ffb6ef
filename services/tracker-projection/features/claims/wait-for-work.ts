import type { Call } from "../../../../libs/server/bus/call.js";
import { unavailable } from "../../../../libs/server/bus/caller.js";
import { retryOnMessageUntil } from "../../../../libs/server/bus/retry-on-message.js";
import { eventSubject } from "../../../../libs/server/bus/subjects.js";
import type { ServiceContext } from "../../../../libs/server/runtime/service.js";

/**
 * Repeats `attempt` whenever one of `services` publishes an event for the call's repository, until it returns a value
 * or `waitMs` has passed. With `types`, only events of those types count.
 *
 * @param attempt Its argument is true for the last attempt.
 */
export async function waitForWork<Work>(
  { bus, name, closing }: ServiceContext,
  call: Call,
  { waitMs, services, types = ["*"] }: { waitMs: number; services: readonly string[]; types?: readonly string[] },
  attempt: (last: boolean) => Promise<Work | undefined>,
): Promise<Work | undefined> {
  if (waitMs === 0) return attempt(true);
  const subject = services.flatMap((service) => types.map((type) => eventSubject(service, call.repository.id, type)));
  const work = await retryOnMessageUntil(bus, { subject, waitMs, signals: [call.signal, closing] }, attempt);
  // An empty result would wrongly mean "no work". After this error, the caller retries on another replica.
  if (!work && closing.aborted) throw unavailable(name, "is shutting down");
  return work;
}
