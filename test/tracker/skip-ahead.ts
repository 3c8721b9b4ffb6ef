import { expect, onTestFinished, vi } from "vitest";

/** A stall of this length counts for a lease of `TTL`. */
const STALL_MS = 3_500;
export const TTL = "30s";

/** Moves the clock of this process, and so of its services, to just before a time, and waits until it is well past. */
export async function letPass(time: string): Promise<void> {
  const realNow = Date.now;
  const offset = Date.parse(time) - realNow() - 500;
  const clock = vi.spyOn(Date, "now").mockImplementation(() => realNow() + offset);
  onTestFinished(() => clock.mockRestore());
  await expect.poll(() => Date.now()).toBeGreaterThan(Date.parse(time) + STALL_MS);
}
