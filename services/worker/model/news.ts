import type { Comment, Instruction, Issue } from "../../../libs/contracts/index.js";
import { block, paragraphs } from "./block.js";

const FIELDS = ["title", "description", "design", "acceptance_criteria", "notes"] as const;

/** What people have written on an issue. */
export interface IssueTexts {
  readonly fields: Partial<Pick<Issue, (typeof FIELDS)[number]>>;
  /** The newest comments that no run's agent wrote, oldest first. */
  readonly comments: readonly Comment[];
}

const LEADS = new Map([
  ["steer", "interrupted you to say"],
  ["answer", "answers"],
  ["rework", "has looked at the change, and sends it back with this"],
]);

export function issueTexts(issue: IssueTexts["fields"] | null | undefined, comments: readonly Comment[]): IssueTexts {
  const fields = Object.fromEntries(FIELDS.map((name) => [name, issue?.[name]]));
  return { fields, comments: comments.filter(({ run_id }) => !run_id) };
}

/** Returns the prompt about what has been written since `before`, or an empty string if nothing has. */
export function newsPrompt(before: IssueTexts, now: IssueTexts, instructions: readonly Instruction[]): string {
  const keyOf = ({ author, created_at, text }: Comment): string => JSON.stringify([author, created_at, text]);
  const known = new Set(before.comments.map(keyOf));
  // An instruction is stored as a comment too.
  const comments = now.comments.filter(
    (comment) => !known.has(keyOf(comment)) && !instructions.some(({ text }) => text === comment.text),
  );
  const edited = FIELDS.filter((name) => before.fields[name] !== now.fields[name]);
  return paragraphs(
    ...edited.map((name) =>
      paragraphs(
        `The issue's ${name.replace("_", " ")} has been edited, and now reads:`,
        block("issue", now.fields[name] ?? ""),
      ),
    ),
    comments.length > 0 && "The issue has new comments:",
    ...comments.map(({ author, text }) => block("comment", `${author}:\n${text}`)),
    instructionsPrompt(instructions),
  );
}

export function instructionsPrompt(instructions: readonly Instruction[]): string {
  return paragraphs(
    ...instructions.map(({ kind, by, text, question }) =>
      paragraphs(
        question && paragraphs("You asked:", block("question", question)),
        `A member of the team ${LEADS.get(kind) ?? "says"}:`,
        block("comment", `${by}:\n${text}`),
      ),
    ),
  );
}
