import type { ChangedFile } from "../../contracts/index.js";
import { quote, Refusal } from "../../contracts/refusal.js";
import { type Comparison, changedFiles, diffTooLarge, literal, readPatches } from "../git/changes.js";
import { mergeBase, readCommit, readRange } from "../git/history.js";
import { findCommit, type Repository, stagedTree } from "../git/repository.js";
import { type Gate, IN_THIS_CHANGE, lastValidPolicy, type Policy, readPolicy, tryPolicy } from "./policy.js";

/** The change to review, and the policy that applies to it. */
export interface ReviewTarget extends Comparison {
  readonly repository: Repository;
  readonly policy: Policy;
}

/** Which change to review. The default is what is staged. */
export interface Selection {
  /** `A..B`: the changes in B since it branched from A. */
  readonly range?: string | undefined;
  /** What is staged, together with the last commit. */
  readonly amend?: boolean | undefined;
}

/** A diff of this size still fits in one JSON request, together with the gate and the list of files. */
export const MAX_DIFF_BYTES = 5 * 2 ** 20;

export async function targetOf(repository: Repository, { base, tree }: Comparison): Promise<ReviewTarget> {
  return { repository, base, tree, policy: await policyFor(repository, base, tree) };
}

/**
 * Returns the base's policy. If that is invalid, only a change that fixes it can be reviewed, under the last valid
 * policy. If there are no earlier gates that the change could weaken, as in a first commit, the change's own policy
 * applies.
 */
async function policyFor(repository: Repository, base: string, tree: string | Promise<string>): Promise<Policy> {
  if (base === repository.emptyTree) return readPolicy(repository, await tree, IN_THIS_CHANGE);
  try {
    return await readPolicy(repository, base);
  } catch (error) {
    const fixed = error instanceof Refusal && (await tryPolicy(repository, await tree));
    if (!fixed) throw error;
    const earlier = await lastValidPolicy(repository, base);
    if (!earlier?.gates.length) return fixed;
    // Files that only the fixed policy uses, such as a doc that was missing, have never been reviewed.
    return { ...earlier, files: [...new Set([...earlier.files, ...fixed.files])] };
  }
}

export async function selectTarget(repository: Repository, { range, amend }: Selection): Promise<ReviewTarget> {
  if (range !== undefined) {
    const { start, tip } = await readRange(repository, range);
    if (!start) throw new Refusal("invalid_argument", `${quote(range)} is not a range: write it like main..HEAD.`);
    const [base, { tree }] = await Promise.all([mergeBase(repository, start, tip), readCommit(repository, tip)]);
    return targetOf(repository, { base, tree });
  }
  const readBase = async (staged: Promise<string>): Promise<Pick<ReviewTarget, "base" | "policy">> => {
    const head = await findCommit(repository, "HEAD");
    const base = (amend && head ? (await readCommit(repository, head)).parents[0] : head) ?? repository.emptyTree;
    return { base, policy: await policyFor(repository, base, staged) };
  };
  const staged = stagedTree(repository);
  const [tree, { base, policy }] = await Promise.all([staged, readBase(staged)]);
  return { repository, base, tree, policy };
}

/** The files in a gate's scope. */
export interface Scope {
  readonly files: ChangedFile[];
  /** Returns the diff of each file, in the same order. */
  patches(): Promise<string[]>;
}

export async function readScope(target: ReviewTarget, { definition, pathspecs: paths }: Gate): Promise<Scope> {
  const { repository, policy } = target;
  const { advisory } = definition;
  // The policy's own files get a separate query, so that an exclusion in the gate's paths cannot hide them.
  const queries = advisory || paths.length === 0 ? [paths] : [paths, policy.files.map(literal)];
  const found = await Promise.all(queries.map((pathspecs) => changedFiles(repository, target, pathspecs)));
  const files = [...new Map(found.flat().map((file) => [file.path, file])).values()];
  return {
    files,
    async patches() {
      const maps = await Promise.all(
        queries.map((pathspecs, index) =>
          readPatches(repository, target, pathspecs, found[index] ?? [], MAX_DIFF_BYTES),
        ),
      );
      const patches = files.map(({ path }) => maps.find((map) => map.has(path))?.get(path) ?? "");
      if (patches.reduce((bytes, patch) => bytes + Buffer.byteLength(patch), 0) > MAX_DIFF_BYTES)
        throw diffTooLarge(MAX_DIFF_BYTES);
      return patches;
    },
  };
}

const MAX_OTHER_FILES = 300;

/** Lists the changed files outside a gate's scope. Deletions come first and additions last, in case the list is cut. */
export async function otherFiles(
  target: ReviewTarget,
  { pathspecs }: Gate,
  { files }: Scope,
): Promise<{ other_files: ChangedFile[]; other_file_count: number }> {
  const inScope = new Set(files.map(({ path }) => path));
  const all = pathspecs.length === 0 ? [] : await changedFiles(target.repository, target);
  const rank = ({ old_mode, new_mode }: ChangedFile): number =>
    Number(old_mode === "000000") - Number(new_mode === "000000");
  const others = all.filter(({ path }) => !inScope.has(path)).sort((one, other) => rank(one) - rank(other));
  return { other_files: others.slice(0, MAX_OTHER_FILES), other_file_count: others.length };
}
