export const MARKER = "VERDICT:";

/** The reason why a reply could not be parsed. */
export interface Unreadable {
  readonly problem: string;
}

/** Splits a reply into the text after the marker on its last line, and the lines before. A quoted marker is invalid. */
export function splitAtMarker(reply: string): { lines: string[]; verdict: string } | Unreadable {
  const lines = reply.trim().split(/\r?\n/);
  const last = lines.pop() ?? "";
  if (!last.startsWith(MARKER)) return { problem: `its last line does not start with ${MARKER}` };
  if (endsInFence(lines)) return { problem: "its last line is inside a code fence" };
  return { lines, verdict: last.slice(MARKER.length).trim() };
}

function endsInFence(lines: readonly string[]): boolean {
  let open: string | undefined;
  for (const line of lines) {
    const [, fence, rest] = /^ {0,3}(`{3,}(?!.*`)|~{3,})(.*)$/.exec(line) ?? [];
    if (!open) open = fence;
    else if (fence?.startsWith(open) && !rest?.trim()) open = undefined;
  }
  return open !== undefined;
}
