import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { branchFor, safeName } from "./names.js";

test("a plain id is its own name", () => {
  for (const id of ["shop-12", "my-shop-a3f.1.2"]) expect(safeName(id)).toBe(id);
});

test("any id gives one part of a path, and no two ids the same", () => {
  const id = fc.oneof(fc.string({ unit: "binary", maxLength: 300 }), fc.stringMatching(/^[aA1_./-]{0,5}$/));
  const property = fc.property(id, id, (one, other) => {
    expect(safeName(one)).toMatch(/^[a-z0-9][a-z0-9_.-]{0,59}$/);
    expect(safeName(one) === safeName(other)).toBe(one === other);
  });
  fc.assert(property, { seed: 1, numRuns: 2_000 });
});

test.each(["..", "a-1.lock", "a-1..2", "@{u}", "-f", "landed", "work", "hub:a/b#1", "\ud800"])(
  "git takes the branch for %j",
  (id) => {
    const branch = branchFor(safeName(id));
    expect(execFileSync("git", ["check-ref-format", "--normalize", branch], { encoding: "utf8" })).toBe(`${branch}\n`);
    expect(["muster/landed", "muster/work"]).not.toContain(branch);
  },
);
