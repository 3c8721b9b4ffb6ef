import { clipEnd } from "../../../libs/common/text/clip.js";
import { invalid } from "../../../libs/contracts/arguments.js";
import type { Job, Run } from "../../../libs/contracts/index.js";
import { quote, Refusal } from "../../../libs/contracts/refusal.js";
import type { Activity, ForgeThread, NewReview } from "../forge-clients/forge.js";
import { isSameLogin } from "../forge-clients/mentions.js";
import { digest } from "../store/ids.js";

/** Whoever holds a lease. */
export interface Holder {
  readonly run: Run;
  readonly job: Job;
}

/** A thread as it is on its forge now. */
export interface LiveThread extends ForgeThread {
  readonly id: string;
  /** Muster's login there. */
  readonly self: string;
}

/** GitHub takes 65,536 characters. */
const LONGEST_TEXT = 60_000;

/** The same for every run of one dispatch, or else of one issue. */
export function markerOf(repositoryId: string, { run }: Holder, ...parts: string[]): string {
  return digest(repositoryId, run.dispatch_id || run.job_id, ...parts);
}

function tagOf(marker: string): string {
  return `<!-- muster:${marker} -->`;
}

export function withMarker(text: string, marker: string): string {
  return `${clipEnd(text.trimEnd(), LONGEST_TEXT)}\n\n${tagOf(marker)}`;
}

/** Anybody can copy a marker, so only the account's own texts count. */
export function findMarked({ activity, self }: LiveThread, marker: string): Activity | undefined {
  return activity.find(({ actor, text }) => isSameLogin(actor, self) && text?.trimEnd().endsWith(tagOf(marker)));
}

export function requireText(field: string, text: string): string {
  if (text.trim() === "") throw invalid(field, "is blank: write something");
  return text;
}

/** The thread that a write names, or else the run's own. */
export function chooseThread({ run, job }: Holder, given: string): string {
  const id = given || run.thread_id || job.pull_request?.thread_id;
  if (!id) throw invalid("thread_id", "is empty, and this run has no thread of its own: name its pull request");
  return id;
}

/** A run writes to its dispatch's thread and to its job's pull request, which it may just have opened. */
export function requireOwnThread({ run, job }: Holder, { id, pull, author, self }: LiveThread): void {
  if (id === run.thread_id || id === job.pull_request?.thread_id) return;
  if (isSameLogin(author, self) && job.commits.some(({ branch }) => branch === pull?.headBranch)) return;
  const message = `${quote(id)} is neither the thread of the run ${run.id} nor its pull request: write to one of those.`;
  throw new Refusal("permission_denied", message, { thread_id: id });
}

export function requireImplementer({ run }: Holder): void {
  if (run.role !== "reviewer") return;
  const message = `The run ${run.id} is a reviewer's, which changes nothing: post a review instead.`;
  throw new Refusal("permission_denied", message, { run_id: run.id });
}

export function requireOwnCommit({ run, job }: Holder, { id, isPr }: LiveThread, commit: string): void {
  if ((isPr && id === run.thread_id) || job.commits.some((recorded) => recorded.commit === commit)) return;
  const message = `The job of the run ${run.id} has not recorded ${commit}: record a commit before you push it.`;
  throw new Refusal("permission_denied", message, { commit });
}

/** Whoever wrote a change neither approves nor blocks it, and forges refuse that of a pull request's author. */
export function verdictFor({ run }: Holder, thread: LiveThread, verdict: NewReview["verdict"]): NewReview["verdict"] {
  if (!thread.isPr) throw invalid("thread_id", `is ${quote(thread.id)}, which is no pull request: comment instead`);
  return run.role === "reviewer" && !isSameLogin(thread.author, thread.self) ? verdict : "comment";
}
