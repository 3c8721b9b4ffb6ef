import type { SourceEndpoint, SourceItem } from "../../../libs/contracts/index.js";
import type { SourcedEdge, SourcedIssue } from "../../../libs/contracts/internal.js";
import type { StreamName } from "../../../libs/server/event-store/session.js";
import { issueIdOf } from "./item.js";

/** The settings that decide where an item's edges point in the tracker. */
export interface EdgeRouting {
  /** Maps each source that syncs into a different repository to that repository. */
  readonly elsewhere: ReadonlyMap<string, StreamName>;
  /** True if users type a task's project, so that a missing one is a mistake. A server may merely hide a project. */
  readonly namesProjects: boolean;
}

/** Converts an item to the issue that mirrors it in the tracker. */
export function toIssue(
  item: SourceItem,
  status_revision: number,
  { elsewhere, namesProjects }: EdgeRouting,
): SourcedIssue {
  const { source, kind, title, content, status, url, metadata, priority, project, created_at, updated_at } = item;
  const edgeTo = (to: SourceEndpoint, type: string, expects_target: boolean): SourcedEdge => ({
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
