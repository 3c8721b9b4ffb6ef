/** Every NATS subject that Muster uses. A token cannot hold a dot or a space, so subjects carry ids, not names. */

/** The JetStream stream that holds all events. */
export const EVENT_STREAM = "MUSTER_EVENTS";

export const ALL_EVENTS = "muster.events.>";

/** Where a service gets its replies. Its NATS user can be kept to this, and subscribers may read `_INBOX`. */
export function inboxPrefix(service: string): string {
  return `muster.inbox.${service}`;
}

export const CANCEL = "muster.cancel";

/** `*` for `streamId` or `type` matches all. */
export function eventSubject(service: string, streamId: string, type: string): string {
  return `muster.events.${service}.${streamId}.${type}`;
}

export function streamIdOfSubject(subject: string): string {
  return subject.split(".")[3] ?? "";
}

/** @param path A method, such as `muster.v1.TrackerService/GetIssue`. */
export function callSubject(service: string, path: string): string {
  return `muster.rpc.${service}.${path}`;
}
