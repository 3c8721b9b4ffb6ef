import { clipEnd } from "../../../libs/common/text/clip.js";
import { invalid } from "../../../libs/contracts/arguments.js";
import type { Job, Run } from "../../../libs/contracts/index.js";
import { quote, Refusal } from "../../../libs/contracts/refusal.js";
import { isSameLogin } from "./forge/mentions.js";
import type { Activity, ForgeThread, ReviewVerdict } from "./forge/thread.js";
import { shortHash } from "./ids.js";

/** The run that holds the caller's lease, and the run's job. */
export interface LeaseHolder {
  readonly run: Run;
  readonly job: Job;
}

/** A thread that has just been read from its forge. */
export interface LiveThread extends ForgeThread {
  readonly id: string;
  /** Muster's login on that forge. */
  readonly self: string;
}

/** GitHub allows 65,536 characters, which leaves room for the marker. */
const MAX_TEXT_LENGTH = 60_000;

/** Identifies a write. Every run of the same dispatch or issue gets the same marker, so a retry finds the write. */
export function markerOf(repositoryId: string, { run }: LeaseHolder, ...parts: string[]): string {
  return shortHash(repositoryId, run.dispatch_id || run.job_id, ...parts);
}

function tagOf(marker: string): string {
  return `<!-- muster:${marker} -->`;
}

export function withMarker(text: string, marker: string): string {
  return `${clipEnd(text.trimEnd(), MAX_TEXT_LENGTH)}\n\n${tagOf(marker)}`;
}

/** Finds the post that ends with this marker. Anyone can copy a marker, so only Muster's own posts count. */
export function findMarked({ activity, self }: LiveThread, marker: string): Activity | undefined {
  return activity.find(({ actor, text }) => isSameLogin(actor, self) && text?.trimEnd().endsWith(tagOf(marker)));
}

export function requireText(field: string, text: string): string {
  if (text.trim() === "") throw invalid(field, "is blank: write something");
  return text;
}

/** Returns the thread that the request names, and by default the run's own thread. */
export function chooseThread({ run, job }: LeaseHolder, given: string): string {
  const id = given || run.thread_id || job.pull_request?.thread_id;
  if (!id) throw invalid("thread_id", "is empty, and this run has no thread of its own: name its pull request");
  return id;
}

/** A run may write only to its dispatch's thread and its job's pull request, which it may have just opened. */
export function requireOwnThread({ run, job }: LeaseHolder, { id, pull, author, self }: LiveThread): void {
  if (id === run.thread_id || id === job.pull_request?.thread_id) return;
  if (isSameLogin(author, self) && job.commits.some(({ branch }) => branch === pull?.head_branch)) return;
  const message = `${quote(id)} is neither the thread of the run ${run.id} nor its pull request: write to one of those.`;
  throw new Refusal("permission_denied", message, { thread_id: id });
}

export function requireImplementer({ run }: LeaseHolder): void {
  if (run.role !== "reviewer") return;
  const message = `The run ${run.id} has the role reviewer, and cannot change code: post a review instead.`;
  throw new Refusal("permission_denied", message, { run_id: run.id });
}

export function requireOwnCommit({ run, job }: LeaseHolder, { id, isPr }: LiveThread, commit: string): void {
  if ((isPr && id === run.thread_id) || job.commits.some((recorded) => recorded.commit === commit)) return;
  const message = `The job of the run ${run.id} has not recorded ${commit}: record a commit before you push it.`;
  throw new Refusal("permission_denied", message, { commit });
}

/** Turns a verdict into `comment` if Muster wrote the change, because forges refuse an author's own verdict. */
export function verdictFor({ run }: LeaseHolder, thread: LiveThread, verdict: ReviewVerdict): ReviewVerdict {
  if (!thread.isPr) throw invalid("thread_id", `is ${quote(thread.id)}, which is not a pull request: comment instead`);
  return run.role === "reviewer" && !isSameLogin(thread.author, thread.self) ? verdict : "comment";
}
