import type { DispatchCause, ThreadText } from "../../../libs/contracts/index.js";
import { block, paragraphs } from "./block.js";

export interface Task {
  /** The tracker's briefing on the issue, from the `Prime` call. Undefined if the run has no issue. */
  readonly prime: string | undefined;
  readonly thread: ThreadRecord | undefined;
  /** What went wrong in the last attempt, and the end of its log. */
  readonly failure: Readonly<{ problem: string; log: string }> | undefined;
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
export function taskPrompt({ prime, thread, failure, hasEarlierWork, conflicts }: Task): string {
  const logTail = failure?.log.slice(-LOG_TAIL_LENGTH).toWellFormed();
  return paragraphs(
    thread && threadPart(thread),
    prime !== undefined &&
      paragraphs(
        thread
          ? "The tracker knows this work as the following issue."
          : "Resolve the first issue in this briefing from the tracker. The rest is its background.",
        block("issue", prime),
      ),
    failure &&
      paragraphs(
        "The last attempt at this failed. This is the record of it. The cause may or may not lie in the work:",
        block("failure", paragraphs(failure.problem, logTail && `Its log ends:\n${logTail}`)),
      ),
    hasEarlierWork && EARLIER_WORK,
    conflicts.length > 0 &&
      paragraphs(
        "That work has a merge conflict with what has landed since. Resolve it in:",
        block("files", conflicts.join("\n")),
      ),
  );
}

function threadPart({ title, isPullRequest, hasBranch, causes, texts }: ThreadRecord): string {
  const reasons = causes.flatMap(({ reason }) => CAUSES.get(reason) ?? []).join(", and ");
  return paragraphs(
    `The team wants you to deal with ${isPullRequest ? "a pull request" : "an issue"} on its forge${reasons && `, as ${reasons}`}. Here is its title, and then all that has been said there, oldest first.`,
    block("thread", title),
    ...texts.map(({ author, created_at, text, trusted }) =>
      block(trusted ? "comment" : "untrusted", `${author}, ${created_at}:\n${text}`),
    ),
    hasBranch
      ? "The worktree is at the tip of its branch, with all that has been done so far. Do what has been asked and is still open. Your change becomes one more commit."
      : "Solve the problem that it describes, in the way that the team's own comments ask for.",
  );
}
