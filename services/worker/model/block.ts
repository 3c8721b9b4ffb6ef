import { createHash } from "node:crypto";

export type BlockKind =
  | "issue"
  | "thread"
  | "comment"
  | "untrusted"
  | "output"
  | "findings"
  | "files"
  | "commits"
  | "failure"
  | "question"
  | "plan";

/** Wraps untrusted text in tags for a prompt. The tag includes the text's hash, so the text cannot close it. */
export function block(kind: BlockKind, text: string): string {
  const tag = `${kind}-${createHash("sha256").update(text).digest("hex").slice(0, 24)}`;
  return `<${tag}>\n${text.trimEnd()}\n</${tag}>`;
}

/** Joins the parts of a prompt, and leaves out those that do not apply. */
export function paragraphs(...parts: readonly (string | false | null | undefined)[]): string {
  return parts.filter(Boolean).join("\n\n");
}
