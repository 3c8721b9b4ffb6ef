type Typed = { readonly type: string };

export const PARENT = "parent-child";

/** The types that do not affect readiness. An import may bring unknown types, which do not affect it either. */
const INFORMATIONAL_TYPES = [
  "related",
  "relates-to",
  "discovered-from",
  "replies-to",
  "duplicates",
  "supersedes",
  "authored-by",
  "assigned-to",
  "approved-by",
  "attests",
  "tracks",
  "until",
  "caused-by",
  "validates",
  "delegated-from",
];

/** The types that make one issue wait for another, and so must not form a cycle. */
export const ORDERING_TYPES: readonly string[] = ["blocks", PARENT, "conditional-blocks", "waits-for"];

export const EDGE_TYPES: readonly string[] = [...ORDERING_TYPES, ...INFORMATIONAL_TYPES];

/** The issue waits until the target is closed. */
export function isBlocking({ type }: Typed): boolean {
  return type === "blocks" || type === "conditional-blocks";
}

/** The issue waits for the target's children. */
export function isWait({ type }: Typed): boolean {
  return type === "waits-for";
}

/** The issue is a child of the target. */
export function isParent({ type }: Typed): boolean {
  return type === PARENT;
}

export function ordersWork({ type }: Typed): boolean {
  return ORDERING_TYPES.includes(type);
}
