import type { IssueRow } from "../../model/rows/issue.js";

/** The first few issues in claim order. They are read once for all the claims that share a transaction. */
export class ClaimCandidates {
  /** How many of this transaction's claims have not chosen an issue yet. */
  pendingClaims = 0;
  /** Undefined if the list must be read again. Some of these issues may have been claimed since it was read. */
  keys: readonly string[] | undefined;

  /** A change to a claimable issue may change the order. Any other issue is simply skipped by the next claim. */
  onChange(issue: IssueRow): void {
    if (issue.claimable) this.keys = undefined;
  }
}
