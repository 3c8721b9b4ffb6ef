/** A time in which the server could not take a repository's heartbeats. Times are milliseconds on the command's clock. */
export interface Stall {
  readonly from: number;
  readonly until: number;
}

export interface Delays {
  readonly stalls: readonly Stall[];
  /** When the command that has found the lease overdue reached the server. */
  readonly arrivedAt: number;
  readonly now: number;
}

/** A stall may be noticed only by the next poll that waits for the lock, so it may have begun this much earlier. */
const DETECTION_DELAY_MS = 500;
/** A holder has to allow for a delay of a tenth of its ttl, up to this. Otherwise no lease would end on a busy server. */
const MAX_IGNORED_MS = 5_000;

/**
 * Returns when a lease ends, if the time that the server took is not held against it. After a stall that began while
 * the lease was valid, its holder has as long again to send a heartbeat, up to its ttl. The result does not move if it
 * is passed back in, so a stall extends a lease only once.
 */
export function expiryAfterStalls(expiry: number, ttlMs: number, { stalls, arrivedAt, now }: Delays): number {
  const graceEnd = ({ from, until }: Stall): number => until + Math.min(until - from, ttlMs);
  let end = expiry;
  for (const stall of stalls.toSorted((a, b) => a.from - b.from)) {
    const isLong = stall.until - stall.from >= Math.min(ttlMs / 10, MAX_IGNORED_MS);
    if (isLong && stall.from - DETECTION_DELAY_MS <= end) end = Math.max(end, graceEnd(stall));
  }
  return arrivedAt < end && end <= now ? graceEnd({ from: arrivedAt, until: now }) : end;
}
