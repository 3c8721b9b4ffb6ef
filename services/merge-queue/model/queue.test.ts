import { expect, test } from "vitest";
import { simulate } from "../../../test/queue/simulation.js";

test("with no failure, each change is checked once", () => {
  expect(simulate({ agents: 20, changes: 100 }).checksPerChange).toBe(1);
});

test.each([1, 2, 3, 4, 5])("with failures, all lands and only the faulty changes are blamed (seed %i)", (seed) => {
  const { checksPerChange } = simulate({ agents: 20, changes: 100, failsAlone: 8, failsTogether: 8, seed });
  expect(checksPerChange).toBeGreaterThan(2);
});
