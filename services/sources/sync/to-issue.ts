import type { SourceItem } from "../../../libs/contracts/index.js";
import type { SourcedEdge, SourcedIssue } from "../../../libs/contracts/internal.js";
import type { StreamName } from "../../../libs/server/event-store/session.js";
import { issueIdOf } from "../model/item.js";

/** What decides where an item's edges lead. */
export interface Placing {
  /** The repositories that other sources feed, where those are not the item's own. */
  readonly elsewhere: ReadonlyMap<string, StreamName>;
  /** A task names its project by hand, so a missing one is a mistake. A server may just keep it out of sight. */
  readonly namesProjects: boolean;
}

/** What an item is in the tracker. */
export function toIssue(
  item: SourceItem,
  status_revision: number,
  { elsewhere, namesProjects }: Placing,
): SourcedIssue {
  const { source, kind, title, content, status, url, metadata, priority, project, created_at, updated_at } = item;
  const edgeTo = (
    to: { source: string; kind: string; id: string },
    type: string,
    expects_target: boolean,
  ): SourcedEdge => ({
    depends_on_id: issueIdOf(to),
    type,
    expects_target,
    far_repository_id: elsewhere.get(to.source)?.id ?? "",
    far_repository: elsewhere.get(to.source)?.full_name ?? "",
  });
  return {
    id: item.issue_id,
    origin: {
      source,
      location: url || item.handle,
      status: status?.name ?? "",
      category: status?.category ?? "",
      status_revision,
      has_priority: priority !== "",
    },
    fields: {
      title,
      description: content,
      issue_type: kind === "project" ? "epic" : "task",
      external_ref: url,
      metadata,
      priority: priority || undefined,
    },
    labels: [...new Set(item.labels.map(({ name }) => name))],
    edges: [
      ...(project ? [edgeTo({ source, kind: "project", id: project }, "parent-child", namesProjects)] : []),
      ...item.depends_on.flatMap(({ to, kind: type, dangling }) => (to ? edgeTo(to, type, !dangling) : [])),
    ],
    created_at,
    updated_at,
  };
}
