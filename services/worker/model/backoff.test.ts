import { expect, test } from "vitest";
import { workerDelayMs } from "./backoff.js";

const failures = (jobs: string) => [...jobs].map((job_id) => ({ job_id, outcome: "failed" }));

test("a worker waits after a rate limit, and ever longer once three jobs have failed in a row", () => {
  expect(workerDelayMs([{ job_id: "a", outcome: "rate_limited" }], 10_000)).toBe(60_000);
  const streaks = ["", "aaab", "abc", "abca", "abcdefghijk"];
  expect(streaks.map((jobs) => workerDelayMs(failures(jobs), 10_000))).toEqual([0, 0, 10_000, 20_000, 300_000]);
});
