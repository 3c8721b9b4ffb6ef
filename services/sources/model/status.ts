import type { Category } from "../../../libs/server/config/source-categories.js";
import type { Status } from "./item.js";

/** Maps a source's status names to categories. Muster writes the first name that maps to a category. */
export type StatusMapping = Readonly<Record<string, Category>>;

/** An action in Muster that changes an item's status in its source. */
export type Move = "claim" | "release" | "close" | "reopen";

export const TARGET_CATEGORY: Readonly<Record<Move, Category>> = {
  claim: "in-progress",
  release: "todo",
  close: "done",
  reopen: "todo",
};

/** The status names that boards and labels commonly use. */
export const COMMON_STATUSES: StatusMapping = {
  backlog: "backlog",
  todo: "todo",
  "to do": "todo",
  ready: "todo",
  "in progress": "in-progress",
  "in-progress": "in-progress",
  doing: "in-progress",
  "in review": "in-progress",
  done: "done",
  cancelled: "cancelled",
  canceled: "cancelled",
};

/** Looks up a status name in any letter case. If two entries match, the later one wins. */
export function categoryOfWord(word: string, words: StatusMapping = {}): Category | undefined {
  const wanted = word.trim().toLowerCase();
  return Object.entries(words).findLast(([known]) => known.toLowerCase() === wanted)?.[1];
}

export function statusOf(name: string, words: StatusMapping): Status {
  return { name, category: categoryOfWord(name, words) ?? "unknown" };
}

export function wordFor(category: Category, words: StatusMapping): string | undefined {
  return Object.keys(words).find((word) => words[word] === category);
}

export function isClosed(category: string): boolean {
  return category === "done" || category === "cancelled";
}

/** Whether the move would change the status. So a repeated move does nothing, and a late claim reopens nothing. */
export function needsMove(move: Move, { category }: Status): boolean {
  if (move === "close" || move === "reopen") return isClosed(category) === (move === "reopen");
  return !isClosed(category) && (category === "in-progress") === (move === "release");
}

/** A forge knows only open and closed, so an open issue takes its status from a label such as `status: In Review`. */
export function statusFromLabels(labels: readonly { name: string }[], mapping: StatusMapping | undefined): Status {
  const words = { ...COMMON_STATUSES, ...mapping };
  for (const label of labels) {
    const name = label.name.replace(/^status\s*[:/]+\s*/i, "");
    const category = categoryOfWord(label.name, words) ?? categoryOfWord(name, words);
    if (category && !isClosed(category)) return { name, category };
  }
  return { name: "open", category: "todo" };
}
