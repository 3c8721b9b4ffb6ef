import type { CaptureIssueRequest } from "../../../libs/contracts/index.js";
import { quote, type Reason, Refusal } from "../../../libs/contracts/refusal.js";

/** A capture's input, cleaned and within the limits. An absent part is empty. */
export interface Statement {
  readonly problem: string;
  readonly currentBehavior: string;
  readonly criteria: string[];
  /** The criteria beyond `MAX_CRITERIA`, which the issue does not get. */
  readonly droppedCriteria: string[];
}

type StatementInput = Pick<CaptureIssueRequest, "problem" | "current_behavior" | "acceptance_criteria">;

const MAX_BYTES = 4000;
const MAX_CRITERIA = 12;

const LINE_BREAK = /\r\n?|\n/;
const VISIBLE = /[^\s\p{Cc}\p{Default_Ignorable_Code_Point}]/u;
/** A list marker needs white space after it, or `-5` and `1.5 s` would be cut. `[x](…)` is a link, not a checkbox. */
const LIST_MARK = /^(?:[-*•]|\d{1,3}[.)])(?:\s+|$)(?:\[[ xX]\](?!\()\s*)?/;

/** Cleans a capture's input, or refuses it. */
export function readStatement(input: StatementInput): Statement {
  const problem = clean(input.problem);
  if (problem === "") {
    const message = "The problem is blank: say in a sentence what is wrong or what is wanted.";
    throw new Refusal("blank_problem_statement", message, { field: "problem" });
  }
  checkSize(problem, "problem_statement_too_long", "problem", "The problem");

  const currentBehavior = clean(input.current_behavior);
  checkSize(currentBehavior, "section_too_long", "current_behavior", "The current behavior");

  const criteria = input.acceptance_criteria
    .flatMap((text) => text.split(LINE_BREAK))
    .map((line) => clean(line.trim().replace(LIST_MARK, "")))
    .filter((criterion) => criterion !== "");
  // Dropped criteria are checked too, because they are returned to the caller and logged.
  const tooLong = criteria.find((criterion) => Buffer.byteLength(criterion) > MAX_BYTES);
  if (tooLong) checkSize(tooLong, "section_too_long", "acceptance_criteria", `The criterion ${quote(tooLong)}`);

  return {
    problem,
    currentBehavior,
    criteria: criteria.slice(0, MAX_CRITERIA),
    droppedCriteria: criteria.slice(MAX_CRITERIA),
  };
}

function clean(text: string): string {
  return VISIBLE.test(text) ? text.trim().split(LINE_BREAK).join("\n") : "";
}

function checkSize(text: string, reason: Reason, field: string, subject: string): void {
  const bytes = Buffer.byteLength(text);
  if (bytes <= MAX_BYTES) return;
  const message = `${subject} is ${bytes} bytes and the limit is ${MAX_BYTES}: shorten it, and add the rest as a comment.`;
  throw new Refusal(reason, message, { field, bytes: String(bytes), limit: String(MAX_BYTES) });
}
