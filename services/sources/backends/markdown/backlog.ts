import { readdir } from "node:fs/promises";
import { join, posix } from "node:path";
import { backlogIdOfFile, backlogKey } from "../../../../libs/domain/task-files/backlog-ids.js";
import type { Dependency, Item, Ref } from "../../model/item.js";

/** Backlog.md moves finished and abandoned tasks out of `tasks/`, into these folders. */
const ENDED_FOLDERS = ["completed", "archive/tasks"];

/** Whether a task's file is named in Backlog.md's way, as in `task-7 - Add the login.md`. */
export function isBacklogTask({ kind, id }: Ref): boolean {
  return kind === "task" && backlogIdOfFile(posix.basename(id)) !== undefined;
}

/**
 * Returns a function that repoints an item's edges from Backlog.md ids, such as `TASK-7`, to the items, whose ids are
 * whole file names. An edge to a task that has ended blocks nothing.
 */
export async function backlogEdges(root: string, source: string, files: readonly Ref[]): Promise<(item: Item) => Item> {
  const tasks = files.filter(isBacklogTask);
  if (tasks.length === 0) return (item) => item;
  const keyOfFile = (name: string): string => backlogKey(backlogIdOfFile(posix.basename(name)) ?? "");
  const exact = new Set(files.filter(({ kind }) => kind === "task").map(({ id }) => id));
  const itemIds = new Map(tasks.map(({ id }) => [keyOfFile(id), id]));
  const listings = await Promise.all(ENDED_FOLDERS.map((folder) => readdir(join(root, folder)).catch(() => [])));
  const ended = new Set(listings.flat().map(keyOfFile));

  const repoint = (edge: Dependency): Dependency => {
    if (edge.to.source !== source || edge.to.kind !== "task" || exact.has(edge.to.id)) return edge;
    const key = backlogKey(edge.to.id);
    const id = itemIds.get(key);
    if (id) return { ...edge, to: { ...edge.to, id } };
    return ended.has(key) ? { ...edge, dangling: true } : edge;
  };
  return (item) => ({ ...item, depends_on: item.depends_on.map(repoint) });
}
