import { type Comparison, changedFiles } from "../../../libs/checkout/git/changes.js";
import type { Repository } from "../../../libs/checkout/git/repository.js";
import type { LandedMeanwhile } from "../model/feedback-prompt.js";
import { draftCommit } from "./commits.js";

const MAX_COMMITS_NAMED = 20;

/** Packs the objects that `tree` adds to the published commit `base`, for a worker on another machine. */
export async function packTree(repository: Repository, compared: Comparison): Promise<Buffer> {
  const input = `${await draftCommit(repository, compared)}\n^${compared.base}\n`;
  return (await repository.git.run(["pack-objects", "--quiet", "--revs", "--stdout"], { input })).stdout;
}

export async function unpack({ git }: Repository, pack: Buffer): Promise<void> {
  await git.run(["unpack-objects", "-q"], { input: pack });
}

/** Describes what has landed between the commit `since` and the base of a change, and which files both have touched. */
export async function findLandedMeanwhile(
  repository: Repository,
  since: string,
  change: Comparison,
): Promise<LandedMeanwhile | undefined> {
  if (since === change.base) return undefined;
  const log = [
    "log",
    "--first-parent",
    "--no-show-signature",
    "--no-color",
    "--format=%h %s",
    `${since}..${change.base}`,
  ];
  const [commits, landed, own] = await Promise.all([
    repository.git.text(log).then((text) => text.split("\n").filter(Boolean)),
    changedFiles(repository, { base: since, tree: change.base }),
    changedFiles(repository, change),
  ]);
  const touched = new Set(landed.map(({ path }) => path));
  return {
    commits: commits.slice(0, MAX_COMMITS_NAMED),
    olderCommits: Math.max(commits.length - MAX_COMMITS_NAMED, 0),
    sharedPaths: own.map(({ path }) => path).filter((path) => touched.has(path)),
  };
}
