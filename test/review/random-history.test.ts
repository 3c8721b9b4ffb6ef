import { expect, test } from "vitest";
import { openRepository } from "../../libs/checkout/git/repository.js";
import { verifyRange } from "../../libs/checkout/review/verify.js";
import { newGitFolder } from "./checkout.js";
import { ModelRepository, unaccountedLines } from "./model-repository.js";
import { RandomHistory } from "./random-history.js";

const SEEDS = Array.from({ length: Number(process.env.HISTORY_SEEDS ?? 6) }, (_, index) => index + 1);
const STEPS = 20;

test.each(SEEDS)("history %i: honest work passes, and an unreviewed difference never does", async (seed) => {
  const { root, env } = await newGitFolder();
  const repository = await openRepository(root, env);
  const history = new RandomHistory(new ModelRepository(repository.objectsDir), seed);
  for (let step = 1; step <= STEPS; step++) {
    const { main } = history;
    const { kind, honest, tip } = history.propose();
    const checks = await verifyRange(repository, { start: main.id, tip: tip.id }, { keys: [] });
    const problems = checks.flatMap((check) => check.problems);
    if (honest) expect(problems, `step ${step}, ${kind}`).toEqual([]);
    if (problems.length > 0) continue;
    expect(unaccountedLines(main, tip), `step ${step}, ${kind}`).toEqual([]);
    history.land(tip);
  }
});
