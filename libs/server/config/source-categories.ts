/** The categories that every source's statuses are mapped to. */
export const CATEGORIES = ["backlog", "todo", "in-progress", "done", "cancelled", "unknown"] as const;

export type Category = (typeof CATEGORIES)[number];

const NEWER_CATEGORIES: Readonly<Record<string, Category>> = { draft: "backlog", queued: "in-progress" };

/** Parses a category in any letter case. It also accepts the two that newer onetaskgraph folders use. */
export function readCategory(text: string): Category | undefined {
  const spelled = text
    .trim()
    .toLowerCase()
    .replace(/[\s_]+/g, "-");
  return Object.hasOwn(NEWER_CATEGORIES, spelled)
    ? NEWER_CATEGORIES[spelled]
    : CATEGORIES.find((category) => category === spelled);
}
