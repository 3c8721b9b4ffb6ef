import { createHash } from "node:crypto";
import type { Comment, Edge, IssueFields } from "../../contracts/index.js";

/** The fields that only an import can set. `flags` is a comma-separated list. */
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

/** Returns a field's key in a line. The fields that beads lacks have a prefix, so that they clash with no other tool's. */
export function keyInFile(field: RecordField): string {
  return field === "deliver" || field === "report" ? `muster_${field}` : field;
}

export const FLAGS = ["pinned", "ephemeral", "wisp", "no_history", "is_template"] as const;

/** An issue in a form that lets a line of a beads file be compared with Muster's own rows. */
export interface IssueRecord {
  readonly id: string;
  readonly values: RecordValues;
  readonly labels: readonly string[];
  readonly edges: readonly Edge[];
  readonly comments: readonly Comment[];
}

/** The prefix for an edge to another repository. beads keeps `external:` targets, but never treats them as blockers. */
export const FAR_TARGET = "external:muster:";

/** Returns an edge's target for an export. A target in another repository is hashed, since it may be private. */
export function targetInFile({ far_repository_id, depends_on_id }: Edge): string {
  if (far_repository_id === "") return depends_on_id;
  return FAR_TARGET + createHash("sha256").update(`${far_repository_id} ${depends_on_id}`).digest("hex").slice(0, 16);
}

export function edgeIdentity(edge: Edge): string {
  return JSON.stringify([targetInFile(edge), edge.type]);
}
