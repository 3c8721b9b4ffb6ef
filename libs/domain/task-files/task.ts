import { quote } from "../../contracts/refusal.js";
import type { TaskFormat } from "./formats.js";

/** A task from another tool's files. The fields have the names and values of a beads line. */
export interface Task {
  readonly id: string;
  readonly title: string;
  readonly status: string;
  readonly priority: number;
  readonly issue_type?: string | undefined;
  readonly description?: string | undefined;
  readonly design?: string | undefined;
  readonly acceptance_criteria?: string | undefined;
  readonly notes?: string | undefined;
  readonly close_reason?: string | undefined;
  readonly assignee?: string | undefined;
  readonly created_at?: string | undefined;
  readonly updated_at?: string | undefined;
  readonly labels: readonly string[];
  readonly parent?: string | undefined;
  readonly blockers: readonly string[];
}

export interface TaskList {
  readonly format: TaskFormat;
  readonly tasks: readonly Task[];
  readonly warnings: readonly string[];
}

export const DEFAULT_PRIORITY = 2;

const PRIORITIES = new Map([
  ["critical", 0],
  ["urgent", 0],
  ["high", 1],
  ["medium", 2],
  ["low", 3],
]);

const STATUSES = new Map([
  ...["to_do", "todo", "pending"].map((word) => [word, "open"] as const),
  ...["done", "completed", "cancelled", "canceled"].map((word) => [word, "closed"] as const),
  ["review", "in_review"],
  ["draft", "deferred"],
]);

/** Maps a status that these tools commonly use. Any other is kept, and the import then says how to map it. */
export function statusOf(word: string): string {
  const status = word
    .trim()
    .toLowerCase()
    .replace(/[\s-]+/g, "_");
  return STATUSES.get(status) ?? (status || "open");
}

export function priorityOf(word: string, id: string, warnings: string[]): number {
  const priority = PRIORITIES.get(word.trim().toLowerCase());
  if (priority === undefined && word.trim() !== "")
    warnings.push(`${id} has the unknown priority ${quote(word)}, and got P${DEFAULT_PRIORITY}.`);
  return priority ?? DEFAULT_PRIORITY;
}

/** Writes tasks as a beads file, so that they are imported and merged in the same way. */
export function toBeadsLines(tasks: readonly Task[]): string {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  // In Muster a blocked parent blocks its children, so a parent that waits for its own child would block both for ever.
  const waitsForChild = new Set<string>();
  for (const { id, blockers } of tasks) {
    const ancestors = new Set(blockers.map((blocker) => byId.get(blocker)?.parent));
    for (const ancestor of ancestors) ancestors.add(byId.get(ancestor ?? "")?.parent);
    if (ancestors.has(id)) waitsForChild.add(id);
  }
  const lines = tasks.map(({ parent, blockers, ...fields }) => {
    const edge = (depends_on_id: string, type: string): object => ({ issue_id: fields.id, depends_on_id, type });
    const dependencies = [
      ...(parent ? [edge(parent, waitsForChild.has(parent) ? "related" : "parent-child")] : []),
      ...[...new Set(blockers)].map((blocker) => edge(blocker, "blocks")),
    ];
    return `${JSON.stringify({ ...fields, dependencies })}\n`;
  });
  return lines.join("");
}
