import { shellWord } from "../../../libs/common/text/shell-quote.js";
import { paragraphs } from "./block.js";
import { fenced } from "./verdict-text.js";

interface Request {
  readonly id: string;
  /** Set if the change edits protected paths. */
  readonly edits: Readonly<{ paths: readonly string[]; diff: string }> | undefined;
  /** What the agent said about its work. */
  readonly summary: string;
}

const MAX_DIFF_LENGTH = 5_000;

/** Asks a person to approve a change. Edits to protected paths precede the agent's words, so that these cannot push them out. */
export function approvalRequest({ id, edits, summary }: Request): string {
  const name = shellWord(id);
  const diff = edits?.diff ?? "";
  return paragraphs(
    edits
      ? `The change edits protected paths, and waits for approval: ${edits.paths.join(", ")}.`
      : "The change is finished, and waits for approval.",
    `\`muster diff ${name}\` shows it, \`muster approve ${name}\` lands exactly that, and \`muster rework ${name} TEXT\` sends it back.`,
    diff && fenced(diff.slice(0, MAX_DIFF_LENGTH).toWellFormed().trimEnd()),
    diff.length > MAX_DIFF_LENGTH && `These edits go on for ${diff.length - MAX_DIFF_LENGTH} more characters.`,
    summary && `The agent said: ${summary}`,
  );
}
