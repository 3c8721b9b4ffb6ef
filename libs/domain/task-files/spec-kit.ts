import { Refusal } from "../../contracts/refusal.js";
import { markdownLines } from "./markdown-lines.js";
import { DEFAULT_PRIORITY, type Task, type TaskList } from "./task.js";

interface Item {
  readonly number: string;
  readonly isDone: boolean;
  readonly isParallel: boolean;
  readonly stories: readonly string[];
  readonly lines: string[];
}

interface Phase {
  readonly heading: string;
  /** The tasks in order. Those of one group can run beside each other. */
  readonly groups: Item[][];
}

const CHECKBOX = /^\s*(?:[-*+]|\d+[.)])\s+\[(.?)\]\s+(.*)$/;
const TASK = /^\**\[?(T\d+[a-z]?(?:\.\d+)?)\b\]?[*:.]*\s*((?:\[(?:P|US\d+)\]\**\s*)*)(.*)$/i;
const STORY_PHASE = /\buser\s+story\b|\bUS\d/i;
const MAX_TITLE_LENGTH = 200;

/**
 * Reads one feature's `tasks.md`. The file states its order only in prose, so the edges follow spec-kit's rules: tasks
 * run in order unless they are marked `[P]`, phases run in order, and user stories do not wait for each other.
 */
export function readSpecKit(fileName: string, feature: string, markdown: string): TaskList {
  const { title, phases, skipped } = parse(fileName, markdown);
  const epic = `spec-${feature}`;
  const idOf = (number: string): string => `${epic}-${number.toUpperCase()}`;
  const tasks: Task[] = [];
  /** The last tasks of the latest phase that is not a user story, and of each user story since. */
  let [foundation, stories] = [[] as Item[], [] as Item[]];

  for (const { heading, groups } of phases.filter((phase) => phase.groups.length > 0)) {
    const isStory = STORY_PHASE.test(heading);
    const phase = /\bphase\s+([\w.]*\w)/i.exec(heading)?.[1];
    const priority = Math.min(4, Number(/\bpriority:?\s*P(\d+)/i.exec(heading)?.[1] ?? DEFAULT_PRIORITY));
    let before = isStory || stories.length === 0 ? foundation : stories;
    for (const group of groups) {
      for (const { number, isDone, lines, stories: labels } of group) {
        const [first = "", text] = [lines[0], lines.join("\n").trim()];
        const named = /\bdepends\s+on:?((?:[\s,&]|and|T\d+[a-z]?\b)+)/i.exec(text)?.[1]?.match(/T\d+[a-z]?/gi) ?? [];
        const short = [...first.trim()].slice(0, MAX_TITLE_LENGTH).join("") || number;
        tasks.push({
          id: idOf(number),
          title: short,
          description: text === short ? undefined : text,
          status: isDone ? "closed" : "open",
          priority,
          labels: [...(phase ? [`phase:${phase}`] : []), ...labels],
          parent: epic,
          blockers: [...before.map((item) => item.number), ...named].map(idOf),
        });
      }
      // A task that was done ahead of its turn blocks nothing, so the next ones still wait for what came before it.
      before = group.some(({ isDone }) => !isDone) ? group : [...before.filter(({ isDone }) => !isDone), ...group];
    }
    if (isStory) stories = [...stories, ...before];
    else [foundation, stories] = [before, []];
  }

  if (tasks.length === 0) {
    throw new Refusal(
      "invalid_import",
      `${fileName} has no task: spec-kit writes each as a line like "- [ ] T001 Text".`,
    );
  }
  const status = tasks.every((task) => task.status === "closed") ? "closed" : "open";
  const parent: Task = {
    id: epic,
    title: title || feature,
    issue_type: "epic",
    status,
    priority: DEFAULT_PRIORITY,
    labels: [],
    blockers: [],
  };
  const warnings =
    skipped.length > 0
      ? [`${fileName}: checkboxes with no id such as T001 were skipped (line ${skipped.join(", ")}).`]
      : [];
  return { format: "spec-kit", tasks: [parent, ...tasks], warnings };
}

function parse(fileName: string, markdown: string): { title: string; phases: Phase[]; skipped: number[] } {
  let phase: Phase = { heading: "", groups: [] };
  const [phases, skipped, seen] = [[phase], [] as number[], new Set<string>()];
  let title = "";
  /** The previous task under the same heading, and the task that an indented line continues. */
  let [previous, open]: (Item | undefined)[] = [undefined, undefined];

  for (const { number: line, text, isCode } of markdownLines(
    markdown.replace(/<!--.*?-->/gs, (comment) => comment.replace(/[^\r\n]/g, "")),
  )) {
    const [, level, heading = ""] = (!isCode && /^ {0,3}(#{1,6})\s+(.*)/.exec(text)) || [];
    const [, mark, rest = ""] = (!isCode && CHECKBOX.exec(text)) || [];
    const [, number, tags = "", words = ""] = TASK.exec(rest) ?? [];
    if (level) {
      [previous, open] = [undefined, undefined];
      if (level === "#") title ||= heading.replace(/^Tasks:\s*/i, "").trim();
      if (level !== "##" && !/^\W*phase\s+\d/i.test(heading)) continue;
      phase = { heading, groups: [] };
      phases.push(phase);
    } else if (number) {
      if (seen.has(number.toUpperCase()))
        throw new Refusal(
          "invalid_import",
          `${fileName}, line ${line}: ${number} is used twice: give this task another id.`,
        );
      seen.add(number.toUpperCase());
      const stories = tags.toUpperCase().match(/US\d+/g) ?? [];
      open = {
        number,
        isDone: /x/i.test(mark ?? ""),
        isParallel: /\[P\]/i.test(tags),
        stories,
        lines: [words.trimEnd()],
      };
      if (open.isParallel && previous?.isParallel) phase.groups.at(-1)?.push(open);
      else phase.groups.push([open]);
      previous = open;
    } else if (open && /^(\s|$)/.test(text)) {
      open.lines.push(text.replace(/^ {1,2}/, "").trimEnd());
    } else {
      open = undefined;
      if (mark !== undefined) skipped.push(line);
    }
  }
  return { title, phases, skipped };
}
