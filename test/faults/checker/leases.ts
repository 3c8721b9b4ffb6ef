import { describeOperation, type History, type Violation } from "../history.js";
import { leaseHash } from "./effects.js";

/** A single heartbeat may go to a replica that is down. A holder that sends this many has renewed in time. */
const ENOUGH_HEARTBEATS = 12;
/** A heartbeat needs some time to reach the server. */
const TRAVEL_MS = 1_000;

/** The time for which a claim or a heartbeat has granted a lease. Extensions for the server's delays do not count. */
interface Term {
  readonly from: number;
  readonly until: number;
}

/** A lease that was renewed in time never runs out, and its holder is not refused while it is valid. */
export function* checkLeases({ log, operations, heartbeats = [] }: History): Iterable<Violation> {
  const holders = new Map<string, string>();
  const terms = new Map<string, Term[]>();
  const expired = new Map<string, string>();
  for (const { repository, body, time } of log) {
    if (!body || !("issue_id" in body.value)) continue;
    const [issue, from] = [`${repository}#${body.value.issue_id}`, time?.getTime() ?? 0];
    if (body.$case === "issue_claimed") holders.set(issue, body.value.lease_hash);
    const hash = holders.get(issue) ?? "";
    if (body.$case === "lease_expired") expired.set(hash, issue);
    if (body.$case !== "issue_claimed" && body.$case !== "lease_renewed") continue;
    const until = Date.parse(body.value.expires_at);
    if (until - from === body.value.ttl_ms) terms.set(hash, [...(terms.get(hash) ?? []), { from, until }]);
  }

  for (const lease of new Set(heartbeats.map(({ lease }) => lease))) {
    const [issue, last] = [expired.get(leaseHash(lease)), terms.get(leaseHash(lease))?.at(-1)];
    if (!issue || !last) continue;
    const { length } = heartbeats.filter(
      (beat) => beat.lease === lease && beat.sentAt > last.from && beat.sentAt < last.until - TRAVEL_MS,
    );
    if (length >= ENOUGH_HEARTBEATS)
      yield {
        kind: "lease lost",
        detail: `the lease on ${issue} ran out, after ${length} heartbeats in its last term`,
      };
  }

  for (const operation of operations.filter(({ refusal }) => refusal?.reason === "lease_lost")) {
    const { request, endedAt } = operation;
    const hash = leaseHash(request.lease ?? "");
    // A lease that a close, a release or a source has ended is lost before its time.
    if (expired.has(hash) && terms.get(hash)?.some(({ from, until }) => from < endedAt && endedAt < until))
      yield { kind: "lease lost", detail: `${describeOperation(operation)} got lease_lost while its lease was valid` };
  }
}
