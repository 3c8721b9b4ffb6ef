/** Matches a line that GitLab could run. It may trim a text first, which brings an indented first line to the margin. */
const ACTION = /(^|(?<![\s\S])\s+)\/(?=\w+(?:\s|$))/m;
/** Matches a fenced block of code. One that is never closed runs to the end of the text. */
const FENCED = /^(?<fence>`{3,}|~{3,})[\s\S]*?(?:^\k<fence>[`~]*[ \t]*$|(?![\s\S]))/m;
const FENCED_OR_ACTION = new RegExp(`${FENCED.source}|${ACTION.source}`, "gm");

/**
 * GitLab runs a line such as `/merge` as a command. This leaves no such line, and the text looks the same.
 *
 * In prose the slash is escaped. In code the backslash would show, so the block is indented by a space, which Markdown
 * removes again. That is also safe where GitLab does not take the block for code.
 */
export function withoutQuickActions(markdown: string): string {
  // GitLab deletes carriage returns before it looks for commands.
  return markdown.replaceAll("\r", "").replace(FENCED_OR_ACTION, (found: string, fence: string | undefined) => {
    if (!fence) return found.replace("/", "\\/");
    return ACTION.test(found) ? found.replace(/^/gm, " ") : found;
  });
}
