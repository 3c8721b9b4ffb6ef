import type { IssueRow } from "../tables.js";

/** The head of the order of claims, read once for all the claims that share a transaction. */
export class Shortlist {
  /** How many claims of this transaction have yet to choose. */
  expected = 0;
  /** Some may have been taken since. Undefined when the order has to be read again. */
  keys: readonly string[] | undefined;

  /** An issue that cannot be claimed is passed over. Any other that changes may have a new place in the order. */
  note(changed: IssueRow): void {
    if (changed.claimable) this.keys = undefined;
  }
}
