import { expect, test, vi } from "vitest";
import { exponentialBackoff, withRetries } from "./retry.js";

function failing(times: number) {
  let calls = 0;
  return vi.fn(async () => {
    if (++calls <= times) throw new Error(`failure ${calls}`);
    return "done";
  });
}

test("there is one retry for each delay, and then the last error is thrown", async () => {
  expect(await withRetries(failing(2), { delaysMs: [0, 0] })).toBe("done");
  await expect(withRetries(failing(3), { delaysMs: [0, 0] })).rejects.toThrow("failure 3");
});

test("an error that should not be retried is thrown at once", async () => {
  const [attempt, onRetry] = [failing(5), vi.fn()];
  const shouldRetry = ({ error }) => error.message === "failure 1";
  await expect(withRetries(attempt, { delaysMs: () => 0, shouldRetry, onRetry })).rejects.toThrow("failure 2");
  expect([attempt.mock.calls.length, onRetry.mock.calls.length]).toEqual([2, 1]);
});

test("a backoff doubles up to its maximum, however many retries there were", () => {
  const delays = [0, 1, 2, 3, 5000].map((retries) => exponentialBackoff(50, 300)({ retries }));
  expect(delays).toEqual([50, 100, 200, 300, 300]);
});

test("an abort ends the delay, and its reason is thrown", async () => {
  const abort = new AbortController();
  const policy = {
    delaysMs: [3_600_000],
    signal: abort.signal,
    onRetry: () => setImmediate(() => abort.abort("stop")),
  };
  await expect(withRetries(failing(1), policy)).rejects.toBe("stop");
});

test("a result that arrives after the abort is not lost", async () => {
  const abort = new AbortController();
  const attempt = async () => {
    abort.abort();
    return "lease";
  };
  expect(await withRetries(attempt, { delaysMs: [0], signal: abort.signal })).toBe("lease");
});
