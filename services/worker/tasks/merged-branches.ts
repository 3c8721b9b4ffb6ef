import { pages } from "../../../libs/client/pages.js";
import { contains } from "../git/remote.js";
import type { WorkerContext } from "../runs/context.js";

/**
 * Closes the issues whose branches a person has merged, which no forge reports with `land: branch`. Returns whether any
 * branch is still unmerged. An error is only a warning, because the next call tries again.
 */
export async function closeMergedBranches(context: WorkerContext): Promise<boolean> {
  if (context.land !== "branch") return false;
  try {
    return (await closeMerged(context)) > 0;
  } catch (error) {
    context.terminal.warn(`Could not look for merged branches. ${context.mask((error as Error).message)}`);
    return true;
  }
}

async function closeMerged({ client, repository, upstream, checkout, terminal }: WorkerContext): Promise<number> {
  let waiting = 0;
  let base: string | undefined;
  const request = { ...repository, state: "in_review" };
  for await (const page of pages((page_token) => client.call("FleetService/ListJobs", { ...request, page_token }))) {
    for (const { issue_id: id, commits, branch } of page.jobs.filter((job) => job.issue_id && !job.pull_request)) {
      const commit = commits.at(-1)?.commit ?? "";
      base ??= await upstream.fetchBase();
      if (await contains(checkout, base, commit)) {
        await client.call("TrackerService/CloseIssue", { ...repository, id, reason: `Landed as ${commit}` });
        terminal.note(`${id}: closed, because ${branch} is merged`);
      } else {
        waiting += 1;
      }
    }
  }
  return waiting;
}
