import { paragraphs } from "./block.js";
import { fenced } from "./verdict-text.js";

interface Request {
  /** The commands name the run, so that they cannot act on a later change that the person has not read. */
  readonly runId: string;
  /** Set if the change edits protected paths. */
  readonly edits: Readonly<{ paths: readonly string[]; diff: string }> | undefined;
  /** What the agent said about its work. */
  readonly summary: string;
}

const MAX_DIFF_LENGTH = 5_000;

/** Asks a person to approve a change. Edits to protected paths precede the agent's words, so that these cannot push them out. */
export function approvalRequest({ runId, edits, summary }: Request): string {
  const diff = edits?.diff ?? "";
  return paragraphs(
    edits
      ? `The change edits protected paths, and waits for approval: ${edits.paths.join(", ")}.`
      : "The change is finished, and waits for approval.",
    `\`muster diff ${runId}\` shows it, \`muster approve ${runId}\` lands exactly that, and \`muster rework ${runId} TEXT\` sends it back.`,
    diff && fenced(diff.slice(0, MAX_DIFF_LENGTH).toWellFormed().trimEnd()),
    diff.length > MAX_DIFF_LENGTH && `These edits go on for ${diff.length - MAX_DIFF_LENGTH} more characters.`,
    summary && `The agent said: ${summary}`,
  );
}
