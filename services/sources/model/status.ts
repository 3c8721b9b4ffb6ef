import type { Category } from "../../../libs/server/config/source-categories.js";
import type { Status } from "./item.js";

/** From a source's words to categories. The first word for a category is the one that Muster writes. */
export type StatusWords = Readonly<Record<string, Category>>;

/** What Muster can do to an item's status. */
export type Move = "claim" | "release" | "close" | "reopen";

export const GOALS: Readonly<Record<Move, Category>> = {
  claim: "in-progress",
  release: "todo",
  close: "done",
  reopen: "todo",
};

/** The words that boards and labels commonly have. */
export const COMMON_WORDS: StatusWords = {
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

/** Letter case does not matter, and of two entries for a word the later holds. */
export function categoryOfWord(word: string, words: StatusWords = {}): Category | undefined {
  const wanted = word.trim().toLowerCase();
  return Object.entries(words).findLast(([known]) => known.toLowerCase() === wanted)?.[1];
}

export function statusOf(name: string, words: StatusWords): Status {
  return { name, category: categoryOfWord(name, words) ?? "unknown" };
}

export function wordFor(category: Category, words: StatusWords): string | undefined {
  return Object.keys(words).find((word) => words[word] === category);
}

export function isClosed(category: string): boolean {
  return category === "done" || category === "cancelled";
}

/** Whether a move has anything left to do. This is what makes a repeat harmless, and a late claim reopen nothing. */
export function needsMove(move: Move, { category }: Status): boolean {
  if (move === "close" || move === "reopen") return isClosed(category) === (move === "reopen");
  return !isClosed(category) && (category === "in-progress") === (move === "release");
}

/** A forge knows only open and closed, so an open issue takes its status from a label such as `status: In Review`. */
export function statusFromLabels(labels: readonly { name: string }[], mapping: StatusWords | undefined): Status {
  const words = { ...COMMON_WORDS, ...mapping };
  for (const label of labels) {
    const name = label.name.replace(/^status\s*[:/]+\s*/i, "");
    const category = categoryOfWord(label.name, words) ?? categoryOfWord(name, words);
    if (category && !isClosed(category)) return { name, category };
  }
  return { name: "open", category: "todo" };
}
