import { createHash } from "node:crypto";
import type { Comment, Edge, IssueFields } from "../../contracts/index.js";

/** The fields that a file can set and a caller cannot. `flags` are joined by commas. */
export const IMPORT_ONLY_FIELDS = [
  "created_by",
  "created_at",
  "started_at",
  "updated_at",
  "closed_at",
  "close_reason",
  "flags",
] as const;

export type RecordField = keyof IssueFields | (typeof IMPORT_ONLY_FIELDS)[number];
export type RecordValues = Readonly<Record<RecordField, string>>;

export const FLAGS = ["pinned", "ephemeral", "wisp", "no_history", "is_template"] as const;

/** What Muster understands of an issue, from a line or from its own rows, in a form that lets the two be compared. */
export interface IssueRecord {
  readonly id: string;
  readonly values: RecordValues;
  readonly labels: readonly string[];
  readonly edges: readonly Edge[];
  readonly comments: readonly Comment[];
}

/** beads keeps a target that starts with `external:`, and lets it block nothing. */
export const FAR_TARGET = "external:muster:";

/** An edge's target in a file. That of a far end names nothing, since anyone may come to read the file. */
export function targetInFile({ far_repository_id, depends_on_id }: Edge): string {
  if (far_repository_id === "") return depends_on_id;
  return FAR_TARGET + createHash("sha256").update(`${far_repository_id} ${depends_on_id}`).digest("hex").slice(0, 16);
}

export function edgeIdentity(edge: Edge): string {
  return JSON.stringify([targetInFile(edge), edge.type]);
}
