import { listCommits, readCommit } from "../../../../libs/checkout/git/history.js";
import { headline } from "../../model/answer.js";
import { paragraphs } from "../../model/block.js";
import type { RunResult } from "../../model/run-result.js";
import type { ActiveRun } from "../../runs/active-run.js";
import type { LandMode, WorkerContext } from "../../runs/context.js";
import { type ForgeThread, postReply, sanitizeForForge } from "../../runs/forge-thread.js";
import type { Delivery } from "./destination.js";

/** What there is to say about a commit that has arrived. */
export interface Publication extends Delivery {
  readonly land: LandMode;
  /** The agent's own account of it. */
  readonly text: string;
  /** In a line, and in Markdown. */
  readonly verdict: string;
  readonly review: string;
}

/** Forges take 255 characters. */
const MAX_TITLE_LENGTH = 250;

/** Does on the forge what is left to do. Each step happens once, however often it is tried. */
export async function publish(
  context: WorkerContext,
  run: ActiveRun,
  on: ForgeThread | undefined,
  changes: Publication,
): Promise<RunResult> {
  const { commit, branch, isOnBase, land, text, verdict, review } = changes;
  const subject = headline((await readCommit(context.checkout, commit)).message.split("\n", 1)[0] ?? "");
  const place = `${commit.slice(0, 12)} on ${branch}`;
  if (isOnBase || land !== "pull-request") {
    return {
      outcome: isOnBase ? "landed" : "in_review",
      summary: paragraphs(`${subject} (${place})`, text),
      commit,
      branch,
    };
  }

  const { client, underLease, work } = run;
  const open = async (): Promise<{ id: string; url: string } | null> => {
    const about = paragraphs(
      on?.thread && `Closes #${on.thread.number}`,
      work.issue && `Muster issue: ${headline(work.issue.id)}`,
    );
    const { thread } = await client.call("ForgeService/OpenPullRequest", {
      ...underLease,
      head_branch: branch,
      base_branch: context.remote.baseBranch,
      title: subject.length > MAX_TITLE_LENGTH ? `${subject.slice(0, MAX_TITLE_LENGTH).toWellFormed()}…` : subject,
      body: paragraphs(about, sanitizeForForge(context, paragraphs(text, review))),
      forge_repository: on ? "" : await forgeRepositoryOf(context, run),
    });
    return thread;
  };
  await run.startStep("post");
  const known = on?.pull_request
    ? on.thread
    : work.job.pull_request && { ...work.job.pull_request, id: work.job.pull_request.thread_id };
  const { id: thread_id = "", url = "" } = known ?? (await open()) ?? {};
  const status = (await hasForeignCommits(context, run, on, commit))
    ? { state: "pending", description: "Only Muster's own commits are reviewed: request its review of the whole" }
    : { state: "success", description: verdict };
  await client.call("ForgeService/SetCommitStatus", { ...underLease, thread_id, commit, ...status });
  if (on) {
    const where = on.pull_request ? `Pushed ${commit}.` : `Pushed ${commit} to ${url}`;
    await postReply(context, run, commit, known ? paragraphs(text, where, review) : `Opened ${url}`);
  }
  return {
    outcome: "in_review",
    summary: paragraphs(`${subject} (${url})`, text),
    commit,
    branch,
    pull_request: { thread_id, url },
  };
}

/** A status on the head vouches for the whole pull request, so one reviewed commit must not turn it green. */
async function hasForeignCommits(
  { remote, checkout }: WorkerContext,
  { work, signal }: ActiveRun,
  on: ForgeThread | undefined,
  tip: string,
): Promise<boolean> {
  const start = await remote.fetchBranch(on?.pull_request?.base_branch ?? remote.baseBranch, signal);
  const own = [tip, ...work.job.commits.map(({ commit }) => commit)];
  return (await listCommits(checkout, { start, tip })).some((commit) => !own.includes(commit));
}

/** Empty leaves the choice to the server. */
async function forgeRepositoryOf({ repository, remote }: WorkerContext, { client }: ActiveRun): Promise<string> {
  for (const linked of (await client.call("ForgeService/ListForgeRepositories", repository)).repositories)
    if (await remote.isAt(linked.repository)) return `${linked.forge}:${linked.repository}`;
  return "";
}
