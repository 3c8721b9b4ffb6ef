import type { IssueRow } from "./issue.js";
import { VersionedRow } from "./versioned-row.js";

/** A dependency of the issue `from_key` on the node `to_key`. */
export class EdgeRow extends VersionedRow {
  readonly from_key: string = "";
  readonly to_key: string = "";
  readonly type: string = "";
  readonly any_children: boolean = false;
  readonly imported: boolean = false;
  readonly source: string = "";
  readonly expects_target: boolean = false;
  readonly created_at: string = "";
  readonly created_by: string = "";
}

/** `out` leads to what an issue depends on, and `in` to what depends on the issue. */
export type Direction = "out" | "in";

/** An edge, and the node that it leads to. */
export interface Neighbour {
  readonly edge: EdgeRow;
  readonly issue: IssueRow;
}

/** The key that an edge leads to when it is followed in this direction. */
export function otherEnd(edge: EdgeRow, direction: Direction): string {
  return direction === "out" ? edge.to_key : edge.from_key;
}
