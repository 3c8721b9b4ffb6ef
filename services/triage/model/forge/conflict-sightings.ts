import type { ForgeThread } from "./thread.js";

/** A forge's test merge usually takes less time than this. */
const SETTLE_MS = 3_000;

/** Tells a conflict from a test merge that is still running: a conflict is there again at a later read. */
export class ConflictSightings {
  readonly #first = new Map<string, { head: string | undefined; time: number }>();

  /** Call it for each read of a pull request. */
  confirm(id: string, { conflict, closed, pull }: ForgeThread, now: number): boolean {
    if (conflict !== "maybe" || closed) {
      this.#first.delete(id);
      return conflict === "yes";
    }
    const first = this.#first.get(id);
    if (first && first.head === pull?.head_commit) return now - first.time >= SETTLE_MS;
    this.#first.set(id, { head: pull?.head_commit, time: now });
    return false;
  }
}
