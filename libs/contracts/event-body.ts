import type { Event } from "./generated/muster/v1/event.js";

/** An event without its envelope. */
export type EventBody = NonNullable<Event["body"]>;

/** The name of the body's message: `IssueClaimed` for `issue_claimed`. */
export function eventType(body: EventBody): string {
  return body.$case.replace(/(?:^|_)([a-z])/g, (_match, letter: string) => letter.toUpperCase());
}
