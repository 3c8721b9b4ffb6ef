import { MARKER, splitAtMarker, type Unreadable } from "./last-line.js";

export const JUDGEMENT_SHAPE = `Answer with one line: "${MARKER} accepted", or "${MARKER} refused — " with which of the four it does, and the words.`;

export function readJudgement(reply: string): { accepted: boolean; cause: string } | Unreadable {
  const split = splitAtMarker(reply);
  if ("problem" in split) return split;
  if (/^accepted\.?$/i.test(split.verdict)) return { accepted: true, cause: "" };
  const [, cause] = /^refused\b[\s—–:-]*([^\s—–:-].*)$/i.exec(split.verdict) ?? [];
  return cause ? { accepted: false, cause } : { problem: "it neither accepts, nor refuses with a cause" };
}
