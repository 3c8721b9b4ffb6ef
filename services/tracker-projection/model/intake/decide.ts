import type { EventBody } from "../../../../libs/contracts/event-body.js";
import type { Remark } from "../../../../libs/contracts/internal.js";
import { commentOn, decideSubscription } from "../issues/decide.js";
import { matchKey } from "../issues/match-key.js";
import type { IssueRow } from "../rows/issue.js";

/**
 * Adds a capture to the existing issue that it duplicates. The caller is subscribed, and the remarks that the issue
 * does not contain yet become one comment.
 *
 * @param existing The issue's texts and comments.
 */
export function decideJoin(
  issue: IssueRow,
  existing: readonly string[],
  remarks: readonly Remark[],
  account: string,
): EventBody[] {
  // Whole sentences are compared, because "never works offline" must not count as containing "works offline".
  const texts = [issue.title, ...existing];
  const known = new Set([
    ...texts.flatMap(sentencesOf),
    ...texts.flatMap((text) => text.split("\n")).flatMap(sentencesOf),
  ]);
  const isKnown = ({ text }: Remark): boolean => sentencesOf(text).every((sentence) => known.has(sentence));
  const added = remarks.filter((remark) => !isKnown(remark));
  return added.length > 0 ? [commentOn(issue, commentOf(added))] : decideSubscription(issue, account, true);
}

/** Returns the match key of each sentence. A sentence with an empty key, such as `?!`, is returned as it is. */
function sentencesOf(text: string): string[] {
  return text
    .replace(/^ *[-*] \[[ xX]\] /gm, "")
    .split(/\n *\n|(?<=[.!?])\s+|(?<=[。！？])/)
    .map((sentence) => matchKey(sentence) || sentence.trim())
    .filter((sentence) => sentence !== "");
}

function commentOf(remarks: readonly Remark[]): string {
  const sections = [...new Set(remarks.map(({ heading }) => heading))].map((heading) => {
    const lines = remarks
      .filter((remark) => remark.heading === heading)
      .map(({ text, checkbox }) => (checkbox ? `- [ ] ${text}` : text));
    return `## ${heading}\n\n${lines.join("\n")}`;
  });
  return sections.join("\n\n");
}
