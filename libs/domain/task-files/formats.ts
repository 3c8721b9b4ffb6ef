export const TASK_FORMATS = ["backlog", "task-master", "spec-kit"] as const;

export type TaskFormat = (typeof TASK_FORMATS)[number];

const SOURCES: Readonly<Record<TaskFormat, string>> = {
  backlog: "a Backlog.md folder",
  "task-master": "a Task Master file",
  "spec-kit": "a spec-kit file",
};

/** Names what an import has read. One with no format has read a beads file. */
export function describeSource(format: string | undefined): string {
  return SOURCES[format as TaskFormat] ?? "a beads file";
}
