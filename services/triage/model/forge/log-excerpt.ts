import { clipStart } from "../../../../libs/common/text/clip.js";
import { withoutTerminalCodes } from "../../../../libs/common/text/terminal-codes.js";

const MAX_LENGTH = 6_000;
/** The time with which the forges' runners start a line. */
const TIMESTAMP = /^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+Z /gm;
const GITLAB_SECTION = /section_(start|end):\d+:[^\r\n]{0,200}\r/g;

/**
 * Returns the part of a CI log that shows why the job failed.
 *
 * @param mask Hides secrets. It runs before the cut, which could make one unrecognisable.
 */
export function logExcerpt(log: string, mask: (text: string) => string): string {
  const plain = withoutTerminalCodes(log).replace(GITLAB_SECTION, "").replace(TIMESTAMP, "").replace(/\r\n?/g, "\n");
  // In GitHub Actions, the last error is followed by pages of cleaning up.
  const lastError = plain.lastIndexOf("##[error]");
  const end = lastError === -1 ? -1 : plain.indexOf("\n", lastError);
  return clipStart(mask(end === -1 ? plain : plain.slice(0, end)).trim(), MAX_LENGTH);
}
