import { expect, test } from "vitest";
import { builtCli } from "../support/cli.js";
import { newFolder } from "../support/folder.js";
import { check } from "./checker/check.js";
import { runFaults } from "./run.js";
import { FAULT_KINDS } from "./schedule.js";

const kinds = FAULT_KINDS.filter((kind) => kind !== "partition" && kind !== "kill worker");

test("nothing is lost through one fault of each kind that needs no test host and no worker", {
  timeout: 1_800_000,
}, async () => {
  const { injected, history } = await runFaults({
    program: await builtCli(),
    folder: newFolder(),
    seed: 3,
    kinds,
    faults: kinds.length,
    clients: 8,
    paceMs: 200,
    limitMs: Number.POSITIVE_INFINITY,
  });

  expect(check(history)).toEqual([]);
  expect(injected.map(({ kind }) => kind).sort()).toEqual(kinds.toSorted());
  expect(history.operations.some(({ answer, attempts }) => answer && attempts > 1)).toBe(true);
  for (const view of ["tracker-projection.issues", "review-gate.verdicts", "triage.notifications"]) {
    expect(history.views.live[view], view).not.toHaveLength(0);
  }
  expect(history.log.map(({ type }) => type)).toContain("IssueSynced");
});
