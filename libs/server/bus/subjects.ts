/** Every NATS subject that Muster uses. They contain ids instead of names, which could contain a dot. */

/** The JetStream stream that holds all events. */
export const EVENT_STREAM = "MUSTER_EVENTS";

export const ALL_EVENTS = "muster.events.>";

/** The prefix of a service's reply subjects. The default, `_INBOX`, is readable by event subscribers. */
export function inboxPrefix(service: string): string {
  return `muster.inbox.${service}`;
}

export const CANCEL = "muster.cancel";

/** Pass `*` as `streamId` or `type` to match all. */
export function eventSubject(service: string, streamId: string, type: string): string {
  return `muster.events.${service}.${streamId}.${type}`;
}

export function streamIdOfSubject(subject: string): string {
  return subject.split(".")[3] ?? "";
}

export const CALL_PREFIX = "muster.rpc.";

/** @param path A method, such as `muster.v1.TrackerService/GetIssue`. */
export function callSubject(service: string, path: string): string {
  return `${CALL_PREFIX}${service}.${path}`;
}

/** An empty message by which one replica of a service tells the others that `key` has changed. */
export function noticeSubject(service: string, key: string): string {
  return `muster.notices.${service}.${key}`;
}
