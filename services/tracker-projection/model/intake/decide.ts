import type { EventBody } from "../../../../libs/contracts/event-body.js";
import type { Remark } from "../../../../libs/contracts/internal.js";
import type { IssueRow } from "../../store/tables.js";
import { commentOn, decideSubscription } from "../issues/decide.js";
import { matchKey } from "../issues/match-key.js";

/**
 * Joins a capture to the issue that says the same. The caller is subscribed, and what they said that the issue does not
 * hold yet becomes one comment.
 *
 * @param held The issue's texts and comments.
 */
export function decideJoin(
  issue: IssueRow,
  held: readonly string[],
  remarks: readonly Remark[],
  account: string,
): EventBody[] {
  // Only a whole sentence counts: "never works offline" does not hold "works offline".
  const texts = [issue.title, ...held];
  const said = new Set([
    ...texts.flatMap(sentencesOf),
    ...texts.flatMap((text) => text.split("\n")).flatMap(sentencesOf),
  ]);
  const isHeld = ({ text }: Remark): boolean => sentencesOf(text).every((sentence) => said.has(sentence));
  const news = remarks.filter((remark) => !isHeld(remark));
  return news.length > 0 ? [commentOn(issue, commentOf(news))] : decideSubscription(issue, account, true);
}

/** The match key of each sentence. One that has no key, such as `?!`, stands for itself. */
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
