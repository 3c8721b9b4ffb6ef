import { type Document, isScalar, parseDocument, visit } from "yaml";
import { z } from "zod";
import { parseYamlFile } from "../../common/files/yaml-file.js";
import { Refusal } from "../../contracts/refusal.js";
import { readTimeOrDate } from "../issues/read-time.js";
import { backlogIdOfFile, backlogKey } from "./backlog-ids.js";
import { markdownLines } from "./markdown-lines.js";
import { priorityOf, statusOf, type Task, type TaskList } from "./task.js";

/** The folders that hold tasks. Backlog.md reuses an archived task's id, so the archive is read last. */
export const BACKLOG_FOLDERS = ["tasks", "completed", "drafts", "archive/tasks"] as const;

export interface BacklogFile {
  readonly folder: (typeof BACKLOG_FOLDERS)[number];
  readonly name: string;
  readonly text: string;
}

const text = z
  .string("give a text")
  .nullish()
  .transform((given) => given?.trim() ?? "");
const texts = z
  .preprocess(
    (given) => (typeof given === "string" ? given.split(",") : (given ?? [])),
    z.array(text, "give a list").transform((items) => items.filter((item) => item !== "")),
  )
  .optional()
  .transform((items) => items ?? []);

const configuration = z.object({ default_status: text, statuses: texts });
const frontMatter = z.object(
  {
    ...{ id: text, title: text, status: text, type: text, priority: text, parent_task_id: text, milestone: text },
    ...{ created_date: text, updated_date: text, assignee: texts, labels: texts, dependencies: texts },
  },
  "write the front matter as lines of `key: value`",
);

const FRONT_MATTER = /^(\s*---[ \t]*\n.*?\n)---[ \t]*(?:\n|$)(.*)$/s;
const MARKER = /^\s*<!--\s*[\w:]+:(?:BEGIN|END)\s*-->\s*$/;
const SECTIONS = new Map<string, keyof Sections>([
  ["description", "description"],
  ["acceptance criteria", "acceptance_criteria"],
  ["implementation plan", "design"],
  ["implementation notes", "notes"],
]);

type Sections = Record<"description" | "acceptance_criteria" | "design" | "notes", string>;

/** @param config The text of `config.yml`, or "" if there is none. */
export function readBacklog(files: readonly BacklogFile[], config: string): TaskList {
  const { default_status, statuses } = parseYamlFile("config.yml", Buffer.from(config), configuration, keepSpelling);
  const sameStatus = (a: string, b = ""): boolean => a.toLowerCase() === b.toLowerCase();
  const statusIn = (folder: BacklogFile["folder"], word: string): string => {
    if (folder !== "tasks") return folder === "drafts" ? "deferred" : "closed";
    // A project's own statuses are the columns of its board, from new work to finished work.
    if (sameStatus(word, default_status || statuses[0])) return "open";
    const status = statusOf(word);
    const isUnknown = !["open", "in_progress", "in_review", "blocked", "deferred"].includes(status);
    return isUnknown && sameStatus(word, statuses.at(-1)) ? "closed" : status;
  };

  const [tasks, paths, warnings] = [[] as Task[], new Map<string, string>(), [] as string[]];
  for (const file of files) {
    const path = `${file.folder}/${file.name}`;
    const [, yaml, body = ""] = FRONT_MATTER.exec(file.text.replace(/\r\n?/g, "\n")) ?? [];
    const keys =
      yaml === undefined ? undefined : parseYamlFile(path, Buffer.from(repaired(yaml)), frontMatter, keepSpelling);
    const id = backlogKey(keys?.id || (backlogIdOfFile(file.name) ?? ""));
    if (id === "") {
      if (!/^(readme|index)\.md$/i.test(file.name)) warnings.push(`${path} has no task id, and was skipped.`);
      continue;
    }
    if (!keys)
      throw new Refusal(
        "invalid_import",
        `${path} has no front matter: start it with a line ---, its keys, and another line ---.`,
      );
    if (paths.has(id)) {
      if (file.folder === "archive/tasks") continue;
      throw new Refusal("invalid_import", `${paths.get(id)} and ${path} have the same id: give one of them another.`);
    }
    paths.set(id, path);

    // A dependency may be a bare number, which has the prefix of the task's own id.
    const idOf = (given: string): string => backlogKey(/^[\d.]+$/.test(given) ? id.replace(/[\d.]+$/, given) : given);
    const timeOf = (given: string): string | undefined => {
      const time = readTimeOrDate(
        given.replace(
          /^(\S+)[ T](\d\d:\d\d)(:\d\d)?$/,
          (_, day, clock, seconds = ":00") => `${day}T${clock}${seconds}Z`,
        ),
      );
      if (given !== "" && !time)
        warnings.push(`${path} has the date ${given}, which was left out: write it like 2030-01-31.`);
      return time;
    };
    const [assignee, ...others] = keys.assignee.map((name) => name.replace(/^@/, ""));
    const created_at = timeOf(keys.created_date);
    tasks.push({
      id,
      title: keys.title || file.name.replace(/^.*? - |\.md$/gi, ""),
      ...sectionsOf(body),
      issue_type: keys.type.toLowerCase() || undefined,
      status: statusIn(file.folder, keys.status),
      close_reason: file.folder === "archive/tasks" ? "Archived" : undefined,
      priority: priorityOf(keys.priority, id, warnings),
      assignee,
      labels: [
        ...keys.labels,
        ...(keys.milestone ? [`milestone:${keys.milestone}`] : []),
        ...others.map((name) => `assignee:${name}`),
      ],
      created_at,
      updated_at: timeOf(keys.updated_date) ?? created_at,
      parent: keys.parent_task_id && idOf(keys.parent_task_id),
      blockers: keys.dependencies.map(idOf),
    });
  }
  return { format: "backlog", tasks, warnings };
}

/** Turns numbers and booleans back into their text, so that the id `7.10` stays distinct from `7.1`. */
function keepSpelling(document: Document): void {
  visit(document, (_key, node) => {
    if (isScalar(node) && node.value !== null && typeof node.value !== "string") node.value = node.source;
  });
}

/**
 * People and agents write these files, and often leave `@ann`, or a title with a colon, without its quotes. Text that
 * was copied from a web page can have no-break spaces.
 */
function repaired(yaml: string): string {
  if (parseDocument(yaml).errors.length === 0) return yaml;
  return yaml
    .replace(/^[ \u00a0]*(?:-|\w+:)\u00a0*/gm, (start) => start.replaceAll("\u00a0", " "))
    .replace(/^title: +([^"'>|\s].*)$/m, (_, title: string) => `title: ${JSON.stringify(title.trim())}`)
    .replace(/^(?:assignee|reporter):.*(?:\n *- .*)*/gm, (entry) => entry.replace(/(?<=[\s[,])@[\w.-]+/g, '"$&"'));
}

/** Splits a body at the headings that have a field in Muster. Any other section stays in the description. */
function sectionsOf(body: string): Sections {
  const lines: Record<keyof Sections, string[]> = { description: [], acceptance_criteria: [], design: [], notes: [] };
  let [current, isMarked]: [keyof Sections, boolean] = ["description", false];
  for (const { text: line, isCode } of markdownLines(body)) {
    if (!isCode && MARKER.test(line)) {
      isMarked = line.includes(":BEGIN");
      continue;
    }
    const heading = isCode || isMarked ? undefined : /^##\s+(.*)/.exec(line)?.[1];
    const field = SECTIONS.get(heading?.replace(/\(.*/, "").trim().toLowerCase() ?? "");
    if (heading !== undefined) current = field ?? "description";
    if (!field) lines[current].push(current === "acceptance_criteria" ? line.replace(/^(- \[.\] )#\d+ /, "$1") : line);
  }
  return Object.fromEntries(Object.entries(lines).map(([field, some]) => [field, some.join("\n").trim()])) as Sections;
}
