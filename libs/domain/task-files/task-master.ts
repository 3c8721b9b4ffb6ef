import { z } from "zod";
import { Refusal } from "../../contracts/refusal.js";
import { priorityOf, statusOf, type Task, type TaskList } from "./task.js";

const DEFAULT_TAG = "master";

const text = z.string("give a text").nullish();
const taskId = z.union([z.number(), z.string().trim().min(1)], "give a number or a text").transform(String);
const subtask = z.object({
  id: taskId,
  title: z.string("give a text").trim().min(1, "give a title"),
  ...{ description: text, details: text, testStrategy: text, status: text, priority: text },
  dependencies: z.array(taskId, "give a list").nullish(),
});
const task = subtask.extend({ subtasks: z.array(subtask, "give a list").nullish() });
const tags = z.record(z.string(), z.object({ tasks: z.array(task, "give a list") }));

const hasTasks = (value: unknown): boolean => Array.isArray((value as { tasks?: unknown } | null)?.tasks);

/** Whether a JSON value has the shape of Task Master's `tasks.json`, with tags or from before there were any. */
export function isTaskMasterFile(json: unknown): json is Record<string, unknown> {
  return (
    typeof json === "object" &&
    json !== null &&
    !("title" in json) &&
    (hasTasks(json) || Object.values(json).some(hasTasks))
  );
}

export function readTaskMaster(fileName: string, json: Record<string, unknown>): TaskList {
  const { data, error } = tags.safeParse(hasTasks(json) ? { [DEFAULT_TAG]: json } : json);
  const [problem] = error?.issues ?? [];
  if (!data) throw new Refusal("invalid_import", `${fileName}: ${problem?.path.join(".")}: ${problem?.message}.`);

  const [tasks, warnings] = [new Map<string, Task>(), [] as string[]];
  for (const [tag, { tasks: listed }] of Object.entries(data)) {
    const prefix = tag === DEFAULT_TAG ? "tm-" : `tm-${tag}-`;
    const add = (given: z.output<typeof subtask>, parent?: Task): Task => {
      // In a subtask, a bare number names a sibling.
      const idOf = (id: string): string => (parent && !id.includes(".") ? `${parent.id}.${id}` : prefix + id);
      const [id, status] = [idOf(given.id), statusOf(given.status ?? "")];
      if (tasks.has(id))
        throw new Refusal(
          "invalid_import",
          `${fileName} has two tasks with the id ${id.slice(prefix.length)} in the tag ${tag}: give one of them another.`,
        );
      // Task Master never offers the subtasks of a finished task.
      const endsWithParent = parent?.status === "closed" && status !== "closed";
      const added: Task = {
        id,
        title: given.title,
        description: given.description ?? undefined,
        design: given.details ?? undefined,
        acceptance_criteria: given.testStrategy ?? undefined,
        status: endsWithParent ? "closed" : status,
        close_reason: endsWithParent
          ? "Its parent is finished"
          : /^cancel/i.test(given.status ?? "")
            ? "Cancelled"
            : undefined,
        priority: parent && !given.priority ? parent.priority : priorityOf(given.priority ?? "", id, warnings),
        labels: tag === DEFAULT_TAG ? [] : [`tag:${tag}`],
        parent: parent?.id,
        blockers: (given.dependencies ?? []).map(idOf),
      };
      tasks.set(id, added);
      return added;
    };
    for (const given of listed) {
      const parent = add(given);
      for (const child of given.subtasks ?? []) add(child, parent);
    }
  }
  return { format: "task-master", tasks: [...tasks.values()], warnings };
}
