import fc from "fast-check";
import { expect, test } from "vitest";
import { findCycles } from "./cycles.js";

test("there is one real cycle for each group of nodes that reach each other", () => {
  const graphs = fc.array(fc.array(fc.nat(7), { maxLength: 2 }), { minLength: 8, maxLength: 8 });
  fc.assert(
    fc.property(graphs, (next) => {
      const reach = next.map((direct) => {
        const found = new Set(direct);
        for (const node of found) for (const other of next[node] ?? []) found.add(other);
        return found;
      });
      const groupOf = (node: number) =>
        next.findIndex((_, other) => reach[node]?.has(other) && reach[other]?.has(node));
      const cycles = findCycles(next);
      const groups = new Set(next.map((_, node) => groupOf(node)).filter((group) => group !== -1));
      expect(cycles.map(([first = 0]) => groupOf(first)).sort()).toEqual([...groups].sort());
      for (const cycle of cycles) {
        for (const [index, node] of cycle.entries()) expect(next[node]).toContain(cycle[(index + 1) % cycle.length]);
      }
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("a ring of 100,000 does not overflow the stack", () => {
  expect(findCycles(Array.from({ length: 100_000 }, (_, node) => [(node + 1) % 100_000]))[0]).toHaveLength(100_000);
});
