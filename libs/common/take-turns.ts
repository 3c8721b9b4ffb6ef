import { setImmediate as nextTurn } from "node:timers/promises";

/** A call needs a dozen turns of the event loop, and each of them may have to wait this long. */
const TURN_MS = 1;

let turnStartedAt = 0;
let isTurnOver = true;

/** Await this in each round of a long loop that does no I/O. Now and then it lets the process's other work run. */
export function takeTurns(): Promise<void> | undefined {
  if (isTurnOver) {
    [isTurnOver, turnStartedAt] = [false, performance.now()];
    void nextTurn().then(() => {
      isTurnOver = true;
    });
  }
  return performance.now() - turnStartedAt > TURN_MS ? nextTurn() : undefined;
}
