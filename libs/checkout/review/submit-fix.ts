import type { FixedFile, Verdict } from "../../contracts/index.js";
import { Refusal } from "../../contracts/refusal.js";
import { changedFiles, literal, readPatches } from "../git/changes.js";
import { eachGate, type Review, type ReviewOutcome } from "./outcome.js";
import { MAX_DIFF_BYTES, type ReviewTarget } from "./target.js";

/** A longer line counts as several, so that a large change cannot be put on one. */
const LINE_LENGTH = 200;

/** Submits the fixes for MODERATE findings to the gates. No model runs. */
export function submitFix(review: Review): Promise<ReviewOutcome> {
  const { client, target, signal } = review;
  return eachGate(review, async (request) => {
    const { to_fix } = await client.call("ReviewGateService/GetVerdict", request, { signal });
    const fix = to_fix ? await measureFix(target, to_fix) : [];
    return (await client.call("ReviewGateService/SubmitFix", { ...request, fix }, { signal })).result;
  });
}

async function measureFix(
  target: ReviewTarget,
  reviewed: Pick<Verdict, "base" | "tree" | "files">,
): Promise<FixedFile[]> {
  const { repository } = target;
  const hasTree =
    /^[0-9a-f]+$/.test(reviewed.tree) &&
    (await repository.git.run(["cat-file", "-e", reviewed.tree], { allow: [1, 128] })).code === 0;
  if (!hasTree) {
    const message =
      "This checkout lacks the tree that was reviewed: make the fix where that is, or run `muster review --intent …` for a new round.";
    throw new Refusal("fix_refused", message);
  }
  const since = { base: reviewed.tree, tree: target.tree };
  // After a rebase, only the change's own files count, so that upstream changes are not taken for the fix.
  const own = reviewed.base === target.base ? [] : [...reviewed.files, ...(await changedFiles(repository, target))];
  const pathspecs = own.map(({ path }) => literal(path));
  const files = await changedFiles(repository, since, pathspecs);
  const patches = await readPatches(repository, since, pathspecs, files, MAX_DIFF_BYTES);
  return files.map(({ path, old_mode }) => ({
    path,
    lines: changedLines(patches.get(path) ?? ""),
    added: old_mode === "000000",
  }));
}

function changedLines(patch: string): number {
  const lines = patch.split("\n");
  const firstHunk = lines.findIndex((line) => line.startsWith("@@"));
  const changed = firstHunk === -1 ? [] : lines.slice(firstHunk).filter((line) => /^[+-]/.test(line));
  return changed.reduce((sum, { length }) => sum + Math.ceil(length / LINE_LENGTH), 0);
}
