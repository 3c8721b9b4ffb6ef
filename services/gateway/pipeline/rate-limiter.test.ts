import { expect, test } from "vitest";
import { loadSettings } from "../../../libs/server/runtime/settings.js";
import { RateLimiter } from "./rate-limiter.js";

const limitOf = (text) => loadSettings({ MUSTER_RATE_LIMIT: text }).rateLimit;

test("a burst uses up a period's calls, which come back evenly and never pile up", () => {
  const limiter = new RateLimiter(limitOf("3/m"));
  const spendAll = (now) => {
    for (let spent = 0; ; spent++) {
      try {
        limiter.spend("token", now);
      } catch ({ reason, metadata }) {
        return [spent, reason, metadata.retry_after_seconds];
      }
    }
  };
  expect(spendAll(0)).toEqual([3, "rate_limited", "20"]);
  expect(spendAll(15_000)).toEqual([0, "rate_limited", "5"]);
  expect(limiter.check("other", 15_000)).toBe(3);
  expect(spendAll(20_000)).toEqual([1, "rate_limited", "20"]);
  expect(spendAll(3_600_000)).toEqual([3, "rate_limited", "20"]);
});

test("the setting is a number of calls, in a second unless it says otherwise", () => {
  expect(["50", " 50/s ", "10/h"].map(limitOf)).toEqual([
    { calls: 50, periodMs: 1_000 },
    { calls: 50, periodMs: 1_000 },
    { calls: 10, periodMs: 3_600_000 },
  ]);
  for (const off of [undefined, "", "0", "off"]) expect(limitOf(off)).toBeUndefined();
  for (const bad of ["-1", "1.5", "5/d", "many"]) expect(() => limitOf(bad)).toThrow("MUSTER_RATE_LIMIT must be");
});
