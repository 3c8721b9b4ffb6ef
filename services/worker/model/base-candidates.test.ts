import { expect, test } from "vitest";
import { baseCandidates } from "./base-candidates.js";

/** `base` follows `old`, and `side` branches from `old`. The others are the agent's. */
const OWN = new Map([
  ["onBase", ["base"]],
  ["onSide", ["side"]],
  ["amended", ["old"]],
  ["merged", ["onBase", "side"]],
  ["root", []],
]);

/** Each move is the commit that HEAD went to, and the reflog's message. */
function after(moves: string[], heads = [moves.at(-1)?.split(" ")[0] ?? "base"]) {
  const reflog = moves.map((move) => ({ from: "", to: move.split(" ")[0], message: move.replace(/^\S+ /, "") }));
  const newest = async (commits) => (commits.length > 1 ? commits.filter((commit) => commit !== "old") : commits);
  return baseCandidates({ base: "base", heads, reflog, ownCommits: OWN, newest });
}

test.each([
  [[], ["base"]],
  [["onBase commit: Work"], ["base"]],
  [["side checkout: moving", "onSide commit: Work"], ["side"]],
  [["side checkout: moving", "base checkout: moving"], ["base"]],
  [
    ["side checkout: moving", "base reset: moving"],
    ["side", "base"],
  ],
  [
    ["side checkout: moving", "base reset: moving", "base checkout: moving"],
    ["side", "base"],
  ],
  [["old reset: moving"], ["base", "old"]],
  [["amended commit (amend): Work", "amended reset: moving to HEAD"], ["base"]],
  [
    ["onBase commit: Work", "merged merge side: Merge made"],
    ["base", "side"],
  ],
])("after %j the files may be based on %j", async (moves, candidates) => {
  expect(await after(moves)).toEqual({ candidates, isOrphan: false });
});

test("a move that the reflog lacks, and an uncommitted merge, count too", async () => {
  expect((await after([], ["side"])).candidates).toEqual(["base", "side"]);
  expect((await after([], ["base", "side"])).candidates).toEqual(["base", "side"]);
});

test("a branch with no commit, or with a root of its own, is an orphan", async () => {
  expect((await after([], [])).isOrphan).toBe(true);
  expect((await after(["root commit (initial): Work"])).isOrphan).toBe(true);
});
