import fc from "fast-check";
import { expect, test } from "vitest";
import { fitToBudget } from "./budget.js";

const text = fc.tuple(fc.string({ unit: "binary" }), fc.nat(60)).map(([piece, times]) => piece.repeat(times));
const section = fc.record({
  heading: fc.constant("Part"),
  source: fc.constant("tool"),
  share: fc.constantFrom(0.1, 0.4),
  items: fc.array(fc.record({ line: fc.constant("- item"), body: text }), { maxLength: 8 }),
});

test("a briefing keeps to its budget, quotes all of users' text, and says when something is missing", () => {
  fc.assert(
    fc.property(fc.array(section, { maxLength: 4 }), fc.integer({ min: 20, max: 3_000 }), (sections, budget) => {
      const { text, tokens, omitted } = fitToBudget("# Title\n", sections, budget);
      expect(tokens).toBeLessThanOrEqual(budget);
      expect(Buffer.byteLength(text)).toBeLessThanOrEqual(3 * budget);
      for (const line of text.split(/[\n\r]/))
        expect(line).toMatch(/^(|# Title|## Part|- item|Left out: .*| {2}>.*| \[…\])$/s);
      const whole = fitToBudget("# Title\n", sections, 1_000_000);
      expect(whole.omitted).toEqual([]);
      expect(text.includes("Left out: ")).toBe(text !== whole.text);
      expect(omitted.length > 0).toBe(text !== whole.text);
    }),
    { seed: 1, numRuns: 300 },
  );
});
