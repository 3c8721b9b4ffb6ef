import type { DispatchCause, FailedCheck, Instruction, ThreadText } from "../../../libs/contracts/index.js";
import { block, paragraphs } from "./block.js";
import { instructionsPrompt } from "./news.js";
import { failedChecksPrompt, mergePrompt } from "./repairs.js";

export interface Task {
  /** The tracker's briefing on the issue, from the `Prime` call. Undefined if the run has no issue. */
  readonly prime: string | undefined;
  readonly thread: ThreadRecord | undefined;
  /** Why the last attempt ended, with the end of its log and its outcome. */
  readonly failure: Readonly<{ problem: string; log: string; outcome?: string | undefined }> | undefined;
  readonly instructions?: readonly Instruction[];
  /** The worktree has changes from an earlier attempt. */
  readonly hasEarlierWork: boolean;
  readonly conflicts: readonly string[];
}

export interface ThreadRecord {
  readonly title: string;
  readonly isPullRequest: boolean;
  /** True if the worktree is on the pull request's existing branch. */
  readonly hasBranch: boolean;
  readonly causes: readonly Pick<DispatchCause, "reason">[];
  readonly failedChecks?: readonly FailedCheck[];
  /** The pull request's base branch, if the run has to merge it. */
  readonly mergesBranch?: string | undefined;
  /** Oldest first. */
  readonly texts: readonly Pick<ThreadText, "author" | "text" | "created_at" | "trusted">[];
}

export const EARLIER_WORK =
  "The worktree holds earlier work on this, which has not landed. Look at it first, keep what is right, and redo what is not.";

export const FULL_CONTEXT =
  "An earlier conversation about this task filled the model's context. What it changed is still in the worktree: look at that first, go on from there, and read no more than you need.";

const LOG_TAIL_LENGTH = 3_000;
const CAUSES = new Map([
  ["assigned", "you are assigned to it"],
  ["review_feedback", "it has a new review"],
  ["author", "it has a new comment"],
  ["mention", "you were mentioned"],
  ["handed", "a member of the team has handed it to you"],
]);

/** Returns a run's first prompt. It has the whole task, so it works for a new or a resumed conversation. */
export function taskPrompt({ prime, thread, failure, hasEarlierWork, conflicts, instructions = [] }: Task): string {
  return paragraphs(
    thread && threadPart(thread),
    prime !== undefined &&
      paragraphs(
        thread
          ? "The tracker knows this work as the following issue."
          : "Resolve the first issue in this briefing from the tracker. The rest is its background.",
        block("issue", prime),
      ),
    failure && failurePart(failure),
    hasEarlierWork && EARLIER_WORK,
    conflicts.length > 0 &&
      paragraphs(
        "That work has a merge conflict with what has landed since. Resolve it in:",
        block("files", conflicts.join("\n")),
      ),
    instructions.length > 0 &&
      paragraphs(
        "People have said this since the work began, oldest first. Follow it.",
        instructionsPrompt(instructions),
      ),
  );
}

export function failurePart({ problem, log, outcome }: NonNullable<Task["failure"]>): string {
  if (outcome === "needs_person" || outcome === "stopped")
    return paragraphs(
      "The work waited for a person, who has now sent it back. Look for what they said in the comments. It waited with this note:",
      block("question", problem),
    );
  const logTail = log.slice(-LOG_TAIL_LENGTH).toWellFormed();
  return paragraphs(
    "The last attempt at this failed. This is the record of it. The cause may or may not lie in the work:",
    block("failure", paragraphs(problem, logTail && `Its log ends:\n${logTail}`)),
  );
}

function threadPart(thread: ThreadRecord): string {
  const { title, isPullRequest, hasBranch, causes, texts, failedChecks = [], mergesBranch } = thread;
  const reasons = causes.flatMap(({ reason }) => CAUSES.get(reason) ?? []).join(", and ");
  return paragraphs(
    `The team wants you to deal with ${isPullRequest ? "a pull request" : "an issue"} on its forge${reasons && `, as ${reasons}`}. Here is its title, and then all that has been said there, oldest first.`,
    block("thread", title),
    ...texts.map(({ author, created_at, text, trusted }) =>
      block(trusted ? "comment" : "untrusted", `${author}, ${created_at}:\n${text}`),
    ),
    failedChecksPrompt(failedChecks),
    mergesBranch && mergePrompt(mergesBranch),
    !mergesBranch &&
      (hasBranch
        ? "The worktree is at the tip of its branch, with all that has been done so far. Do what has been asked and is still open. Your change becomes one more commit."
        : "Solve the problem that it describes, in the way that the team's own comments ask for."),
  );
}
