import { shellQuote } from "../../../libs/common/text/shell-quote.js";
import { paragraphs } from "./block.js";
import { fenced } from "./verdict-text.js";

interface Request {
  readonly id: string;
  readonly paths: readonly string[];
  readonly diff: string;
  /** What the agent said about its work. */
  readonly summary: string;
}

const MAX_DIFF_LENGTH = 5_000;

/** Asks a person to approve edits to protected paths. The diff precedes the agent's words, so that they cannot push it out. */
export function approvalRequest({ id, paths, diff, summary }: Request): string {
  const name = shellQuote(id);
  return paragraphs(
    `The change edits protected paths, and waits for approval: ${paths.join(", ")}.`,
    `\`muster approve ${name}\` lands it with exactly these edits. To refuse them, say why in a comment and run \`muster retry ${name}\`.`,
    fenced(diff.slice(0, MAX_DIFF_LENGTH).toWellFormed().trimEnd()),
    diff.length > MAX_DIFF_LENGTH &&
      `The diff has ${diff.length - MAX_DIFF_LENGTH} more characters. Read them in the folder that the run's log names.`,
    summary && `The agent said: ${summary}`,
  );
}
