/**
 * Says that a repository's cap on concurrent work is reached, or returns an empty string. Runs count, and so do the
 * dispatches that a client has started without a run.
 *
 * @param cap 0 for no cap.
 */
export function heldBackByCap(cap: number, runs: number, startedByHand: number): string {
  if (cap === 0 || runs + startedByHand < cap) return "";
  const work = startedByHand > 0 ? 'a run, or one of those in "muster dispatches",' : "a run";
  return `The cap of ${cap} running at once is reached: wait for ${work} to end, or raise it with "muster fleet".`;
}
