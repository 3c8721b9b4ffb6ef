import type { ChangedFile } from "../../contracts/index.js";
import { quote, Refusal } from "../../contracts/refusal.js";
import { type Comparison, changedFiles, diffTooLarge, literal, readPatches } from "../git/changes.js";
import { mergeBase, readCommit, readRange } from "../git/history.js";
import { findCommit, type Repository, stagedTree } from "../git/repository.js";
import { type Gate, IN_THIS_CHANGE, lastValidPolicy, type Policy, readPolicy, tryPolicy } from "./policy.js";

/** A change in a checkout, and the policy that it is judged by. */
export interface ReviewTarget extends Comparison {
  readonly repository: Repository;
  readonly policy: Policy;
}

/** What is staged, unless it says otherwise. */
export interface Selection {
  /** `A..B`: all that B has done since it left A. */
  readonly range?: string | undefined;
  /** What is staged, together with the last commit. */
  readonly amend?: boolean | undefined;
}

/** As JSON, with the gate and the list of files, this still fits in one request. */
export const MAX_DIFF_BYTES = 5 * 2 ** 20;

export async function targetOf(repository: Repository, { base, tree }: Comparison): Promise<ReviewTarget> {
  return { repository, base, tree, policy: await policyFor(repository, base, tree) };
}

/**
 * A faulty base refuses every change but one that mends it, which the last sound gates judge. With no earlier gates that
 * it could weaken, as in a first commit, a change is judged by its own.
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
    // What the fault brought in, such as a doc that was not there, has been before no gate.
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
  /** The diff of each, in the same order. */
  patches(): Promise<string[]>;
}

export async function readScope(target: ReviewTarget, { definition, pathspecs: paths }: Gate): Promise<Scope> {
  const { repository, policy } = target;
  const { advisory } = definition;
  // The policy's files are asked for apart, so that no exclusion among the gate's paths can hide them.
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
