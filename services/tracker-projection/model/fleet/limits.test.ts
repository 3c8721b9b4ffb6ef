import { expect, test } from "vitest";
import { heldBack } from "./limits.js";

test("a budget that is spent holds runs back until midnight UTC", () => {
  const fleet = {
    pause: null,
    running: 0,
    limits: { max_running: 0, daily_tokens: 100, daily_cost_usd: 0 },
    spent: { day: "2030-01-01", tokens: 100, cost_usd: 0 },
  };
  expect(heldBack(fleet, Date.parse("2030-01-01T23:59:59.999Z"))).toContain("100 tokens is spent");
  expect(heldBack(fleet, Date.parse("2030-01-02T00:00:00Z"))).toBe("");
});
