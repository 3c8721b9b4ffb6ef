import { listCommits, readCommit } from "../../../../libs/checkout/git/history.js";
import { clipEnd } from "../../../../libs/common/text/clip.js";
import { headline } from "../../model/answer.js";
import { paragraphs } from "../../model/block.js";
import type { RunResult } from "../../model/run-result.js";
import type { ActiveRun } from "../../runs/active-run.js";
import type { LandMode } from "../../runs/context.js";
import { type ForgeThread, postReply, sanitizeForForge } from "../../runs/forge-thread.js";
import type { Delivery } from "./destination.js";

/** A pushed commit, with the texts to post about it. */
export interface Publication extends Delivery {
  readonly land: LandMode;
  /** The agent's summary of the change. */
  readonly text: string;
  /** The review's verdict in one line. `review` has the Markdown version. */
  readonly verdict: string;
  readonly review: string;
}

/** Forges accept at most 255 characters in a title. */
const MAX_TITLE_LENGTH = 250;

/** Opens the pull request, sets the status and replies in the thread, as needed. A retry repeats none of these. */
export async function publish(
  run: ActiveRun,
  source: ForgeThread | undefined,
  { commit, branch, isOnBase, land, text, verdict, review }: Publication,
): Promise<RunResult> {
  const subject = headline((await readCommit(run.context.checkout, commit)).message.split("\n", 1)[0] ?? "");
  if (isOnBase || land !== "pull-request") {
    const summary = paragraphs(`${subject} (${commit.slice(0, 12)} on ${branch})`, text);
    return { outcome: isOnBase ? "landed" : "in_review", summary, commit, branch };
  }

  const { client, underLease, work } = run;
  const open = async (): Promise<{ id: string; url: string } | null> => {
    const links = paragraphs(
      source?.thread && `Closes #${source.thread.number}`,
      work.issue && `Muster issue: ${headline(work.issue.id)}`,
    );
    const { thread } = await client.call("ForgeService/OpenPullRequest", {
      ...underLease,
      head_branch: branch,
      base_branch: run.context.upstream.baseBranch,
      title: clipEnd(subject, MAX_TITLE_LENGTH),
      body: paragraphs(links, sanitizeForForge(run, paragraphs(text, review))),
      draft: run.context.settings.draft,
      forge_repository: source ? "" : await forgeRepositoryOf(run),
    });
    return thread;
  };
  await run.startStep("post");
  const known = source?.pull_request
    ? source.thread
    : work.job.pull_request && { ...work.job.pull_request, id: work.job.pull_request.thread_id };
  const { id: thread_id = "", url = "" } = known ?? (await open()) ?? {};
  const status = (await hasForeignCommits(run, source, commit))
    ? { state: "pending", description: "Only Muster's own commits are reviewed: request its review of the whole" }
    : { state: "success", description: verdict };
  await client.call("ForgeService/SetCommitStatus", { ...underLease, thread_id, commit, ...status });
  if (source) {
    const where = source.pull_request ? `Pushed ${commit}.` : `Pushed ${commit} to ${url}`;
    await postReply(run, commit, known ? paragraphs(text, where, review) : `Opened ${url}`);
  }
  const summary = paragraphs(`${subject} (${url})`, text);
  return { outcome: "in_review", summary, commit, branch, pull_request: { thread_id, url } };
}

/** Returns whether the branch has commits from outside this job. A green status would vouch for those too. */
async function hasForeignCommits(run: ActiveRun, source: ForgeThread | undefined, tip: string): Promise<boolean> {
  const { upstream, checkout } = run.context;
  const start = await upstream.remote.fetchBranch(source?.pull_request?.base_branch ?? upstream.baseBranch, run.signal);
  const own = [tip, ...run.work.job.commits.map(({ commit }) => commit)];
  return (await listCommits(checkout, { start, tip })).some((commit) => !own.includes(commit));
}

/** Returns the linked forge repository that the remote points at. An empty string lets the server choose. */
async function forgeRepositoryOf({ client, context: { repository, upstream } }: ActiveRun): Promise<string> {
  for (const linked of (await client.call("ForgeService/ListForgeRepositories", repository)).repositories)
    if (await upstream.isAt(linked.repository)) return `${linked.forge}:${linked.repository}`;
  return "";
}
