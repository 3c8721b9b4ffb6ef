import type { Finding } from "../../../../libs/contracts/index.js";
import type { IssueTask } from "../issue-task.js";
import { diffBlock, findingsBlock, intentBlock, issueBlock, type OtherFiles, otherFilesBlock } from "./blocks.js";

interface RoundInput {
  readonly intent: string;
  readonly diff: string;
  /** The index of this part of the diff, from 0. */
  readonly part: number;
  readonly parts: number;
  /** The findings of the previous round. */
  readonly earlier: readonly Finding[];
  readonly others: OtherFiles;
  readonly task: IssueTask | undefined;
}

const RECHECK =
  "Check in the code whether each earlier finding is mended, and list again any that is not. Then look at what else " +
  "has changed, as closely as you would the first time. List and count only what is wrong now.";

/** Returns the first prompt of a conversation, either in the first round or after the earlier conversation was lost. */
export function openingPrompt({ intent, diff, part, parts, earlier, others, task }: RoundInput): string {
  const open = earlier.filter(({ waived_by }) => !waived_by);
  return paragraphs(
    task !== undefined && `The change was made for this issue:\n${issueBlock(task)}`,
    intentBlock(intent),
    parts > 1 &&
      `The change is too large for one message, so it is split by file, and this is part ${part + 1} of ${parts}. ` +
        "The other parts are reviewed apart from this one: report on these files alone, and do not take what you " +
        "cannot see here to be missing.",
    diffBlock(diff),
    otherFiles(others),
    open.length > 0 &&
      `An earlier version of this change got these findings:\n${findingsBlock("earlier-findings", open)}`,
    waivers(earlier),
    open.length > 0 ? `Review the change above. ${RECHECK}` : "Review the change above.",
  );
}

/** Continues the reviewer's conversation. The prompt has no text by the author, who could otherwise argue the case. */
export function resumingPrompt({ diff, earlier, others, task }: RoundInput): string {
  return paragraphs(
    "The fixes are in. This is the whole change as it now stands against its base, and the files may differ from those that you read.",
    diffBlock(diff),
    otherFiles(others),
    waivers(earlier),
    RECHECK,
    task !== undefined && "Answer again for every criterion of the issue.",
  );
}

/** Asks again after a reply that could not be read. */
export function reminder(problem: string, shape: string): string {
  return paragraphs(
    `Your reply could not be read: ${problem}. Give it again in full, and keep to the form. This is no comment on what you concluded.`,
    shape,
  );
}

function otherFiles(others: OtherFiles): string | false {
  return (
    others.other_files.length > 0 &&
    "The change also touches these files outside your scope. Their content is not yours to judge, but report it if " +
      `they undo what the diff claims, as a deleted test or a weakened check would:\n${otherFilesBlock(others)}`
  );
}

function waivers(earlier: readonly Finding[]): string | false {
  const waived = earlier.filter(({ waived_by }) => waived_by);
  return (
    waived.length > 0 &&
    `A maintainer has waived these findings, so do not raise them again:\n${findingsBlock("waived-findings", waived)}`
  );
}

function paragraphs(...texts: (string | false)[]): string {
  return texts.filter(Boolean).join("\n\n");
}
