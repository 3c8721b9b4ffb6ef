import { createHash } from "node:crypto";
import { SourceItem, type SourceLabel } from "../../../libs/contracts/index.js";
import type { Category } from "../../../libs/server/config/source-categories.js";

export type Kind = "task" | "project";

/** Identifies an item within its source. */
export interface Ref {
  readonly kind: Kind;
  readonly id: string;
}

export interface Endpoint extends Ref {
  readonly source: string;
}

export interface Status {
  readonly name: string;
  readonly category: Category;
}

export type Label = Pick<SourceLabel, "id" | "name"> & Partial<SourceLabel>;

export interface Dependency {
  readonly to: Endpoint;
  readonly kind: "blocks" | "related";
  readonly dangling?: boolean;
}

/** A task or a project as a backend reads it. `SourceItem` in the protos says what each field means. */
export interface Item extends Ref, Partial<Pick<SourceItem, OptionalField>> {
  readonly title: string;
  readonly content: string;
  readonly status: Status;
  readonly labels: Label[];
  readonly depends_on: Dependency[];
  readonly repositories: string[];
  readonly metadata: string;
}

type OptionalField = "project" | "url" | "created_at" | "updated_at" | "priority" | "other_keys" | "handle";

/** Returns a key that is unique within one source. */
export function keyOf({ kind, id }: { kind: string; id: string }): string {
  return `${kind} ${id}`;
}

/** Returns an item's id in the tracker. A task and a project may have the same id, so a project's is marked. */
export function issueIdOf({ source, kind, id }: { source: string; kind: string; id: string }): string {
  return `${source}${kind === "project" ? "/project" : ""}:${id}`;
}

/** The reverse of {@link issueIdOf}. */
export function endpointOfIssue(issueId: string): Endpoint | undefined {
  const [, source, project, id] = /^([^:/]+)(\/project)?:(.+)$/s.exec(issueId) ?? [];
  return source && id ? { source, kind: project ? "project" : "task", id } : undefined;
}

export function digestOf(item: SourceItem): string {
  return createHash("sha256").update(SourceItem.encode(item).finish()).digest("base64url");
}
