import { expect, test } from "vitest";
import { readIntent } from "./intent.js";

test("an intent is one trimmed line of at most 300 characters", () => {
  expect(readIntent(" Guard\tthe cart\n")).toBe("Guard\tthe cart");
  expect(readIntent("🛒".repeat(300))).toHaveLength(600);
  expect(() => readIntent("x".repeat(301))).toThrow("has 301 characters");
  for (const gap of ["\n", "\u2028", "\u001b"]) expect(() => readIntent(`a${gap}b`)).toThrow("in one line");
});
