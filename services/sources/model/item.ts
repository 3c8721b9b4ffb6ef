import type { Category } from "../../../libs/server/config/source-categories.js";

export type Kind = "task" | "project";

/** Names an item within its source. */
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

export interface Label {
  readonly id: string;
  readonly name: string;
  readonly color?: string;
}

export interface Dependency {
  readonly to: Endpoint;
  readonly kind: "blocks" | "related";
  readonly dangling?: boolean;
}

/** A task or a project as a backend reads it. `SourceItem` in the protos says what each field means. */
export interface Item extends Ref {
  readonly title: string;
  readonly content: string;
  readonly status: Status;
  readonly labels: Label[];
  readonly depends_on: Dependency[];
  readonly repositories: string[];
  readonly metadata: string;
  readonly project?: string | undefined;
  readonly url?: string | undefined;
  readonly created_at?: string | undefined;
  readonly updated_at?: string | undefined;
  readonly priority?: string | undefined;
  readonly other_keys?: string | undefined;
  readonly handle?: string | undefined;
}

/** What is wrong with one item, as a clause with the way out. The other items of its source go on. */
export class ItemFault extends Error {
  override readonly name = "ItemFault";
}

/** Tells the items of one source apart. */
export function keyOf({ kind, id }: { kind: string; id: string }): string {
  return `${kind} ${id}`;
}

/** An item's id in the tracker. A task and a project may share a native id, so a project's says what it is. */
export function issueIdOf({ source, kind, id }: { source: string; kind: string; id: string }): string {
  return `${source}${kind === "project" ? "/project" : ""}:${id}`;
}

/** The reverse of {@link issueIdOf}. */
export function endpointOfIssue(issueId: string): Endpoint | undefined {
  const [, source, project, id] = /^([^:/]+)(\/project)?:(.+)$/s.exec(issueId) ?? [];
  return source && id ? { source, kind: project ? "project" : "task", id } : undefined;
}
