import { createHash } from "node:crypto";
import type { Issue } from "../../../libs/contracts/index.js";
import { Refusal } from "../../../libs/contracts/refusal.js";

/** What an issue asks for, which a gate with `acceptance` holds a change to. */
export interface IssueTask {
  readonly issueId: string;
  readonly title: string;
  readonly description: string;
  /** Never empty. An issue with no criteria gets one that refers to its description. */
  readonly criteria: readonly string[];
  /** The comments that no run's agent wrote, oldest first. */
  readonly instructions: readonly string[];
  readonly hash: string;
}

export type IssueTexts = Pick<Issue, "id" | "title" | "description" | "acceptance_criteria">;

const MAX_BYTES = 256 * 1024;
const BY_DESCRIPTION = "The change does what the issue's title and description ask.";
const LIST_ITEM = /^(\s*)(?:[-*+•]|\d+[.)])\s+(?:\[[ xX]\]\s+)?(?=\S)/;

export function issueTask(issue: IssueTexts, instructions: readonly string[]): IssueTask {
  const { id: issueId, title, description } = issue;
  const listed = splitCriteria(issue.acceptance_criteria);
  const texts = JSON.stringify([issueId, title, description, listed, instructions]);
  if (Buffer.byteLength(texts) > MAX_BYTES) {
    const message = `The issue ${issueId} and its comments are over 256 KiB, and a reviewer gets them whole: file a shorter issue for this change.`;
    throw new Refusal("too_large", message);
  }
  const hash = createHash("sha256").update(texts).digest("hex");
  return { issueId, title, description, criteria: listed.length > 0 ? listed : [BY_DESCRIPTION], instructions, hash };
}

/**
 * Each item of a list is a criterion, together with its further lines. Outside a list, each line is one. A heading or a
 * line that ends in a colon belongs to the criterion after it.
 */
export function splitCriteria(text: string): string[] {
  const criteria: string[] = [];
  let itemIndent: number | undefined;
  let lead = "";
  for (const line of text.split(/\r\n?|\n/)) {
    const [marker = "", indent] = LIST_ITEM.exec(line) ?? [];
    const isIndented = line.search(/\S/) > (itemIndent ?? Number.POSITIVE_INFINITY);
    if (line.trim() === "") continue;
    if (isIndented) criteria.push(`${criteria.pop()} ${line.trim()}`);
    else if (!marker && /^#+\s|:$/.test(line.trim())) [lead, itemIndent] = [`${lead}${line.trim()} `, undefined];
    else {
      criteria.push(lead + line.slice(marker.length).trim());
      [lead, itemIndent] = ["", indent?.length];
    }
  }
  return lead ? [...criteria, lead.trim()] : criteria;
}
