import { listCommits } from "../git/history.js";
import { findCommit, type Repository } from "../git/repository.js";
import { type CommitCheck, type Trust, verifyRange } from "./verify.js";

/** One branch of a push, as git describes it to the pre-push hook. */
export interface PushedBranch {
  readonly remote: string;
  /** The new tip, and the tip that the remote has. */
  readonly tip: string;
  readonly remoteTip: string;
}

/** Keeps the first push of a long history quick. */
const MAX_COMMITS = 100;

/** Returns the commits that the remote does not have yet, and that `gate verify` would fail. */
export async function failingCommits(repository: Repository, push: PushedBranch, trust: Trust): Promise<CommitCheck[]> {
  const [tip, remoteTip] = await Promise.all([
    findCommit(repository, push.tip),
    findCommit(repository, push.remoteTip),
  ]);
  if (!tip) return [];
  const pushed = [`--remotes=${push.remote}`, ...(remoteTip ? [remoteTip] : [])];
  const listing = await repository.git.text(["rev-list", "--topo-order", "--parents", tip, "--not", ...pushed, "--"]);
  if (!listing) return [];
  const commits = listing.split("\n").map((line) => line.split(" "));
  // A merge can undo changes of the default branch, which shows only in a range that starts there, as CI's does.
  const needsDefault = !remoteTip || commits.some((ids) => ids.length > 2) || commits.at(-1)?.[1] !== remoteTip;
  const start = (needsDefault && (await defaultBranch(repository, push.remote))) || remoteTip;
  const isLong = (await listCommits(repository, { start, tip })).length > MAX_COMMITS;
  const range = { start: (isLong && (await findCommit(repository, `${tip}~${MAX_COMMITS}`))) || start, tip };
  const isNew = new Set(commits.map(([id]) => id));
  return (await verifyRange(repository, range, trust)).filter(
    ({ commit, state }) => state === "failed" && isNew.has(commit),
  );
}

async function defaultBranch(repository: Repository, remote: string): Promise<string | undefined> {
  for (const name of ["HEAD", "main", "master"]) {
    const commit = await findCommit(repository, `refs/remotes/${remote}/${name}`);
    if (commit) return commit;
  }
  return undefined;
}
