import { expect, test } from "vitest";
import { burnUp } from "./burn-up.js";

const at = (day) => (day ? `2025-03-0${day}T10:00:00Z` : "");
const issue = (category, created, closed = 0, updated = 0) => ({
  category,
  created_at: at(created),
  closed_at: at(closed),
  updated_at: at(updated),
});
const counts = (...issues) => burnUp(issues).map(({ day, total, done }) => [day, total, done]);

test("both counts add up over the days on which something happened", () => {
  expect(counts(issue("open", 3), issue("closed", 1, 5), issue("in_progress", 1))).toEqual([
    ["2025-03-01", 2, 0],
    ["2025-03-03", 3, 0],
    ["2025-03-05", 3, 1],
  ]);
});

test("missing and crossed dates never put more done than there is", () => {
  expect(counts(issue("closed", 0), issue("closed", 4, 2), issue("closed", 4, 0, 6))).toEqual([
    ["2025-03-04", 3, 2],
    ["2025-03-06", 3, 3],
  ]);
});
