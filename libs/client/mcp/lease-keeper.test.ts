import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Refusal } from "../../contracts/refusal.js";
import { LeaseKeeper } from "./lease-keeper.js";

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

const MINUTE = 60_000;

/** A keeper whose agent has claimed `t-1`, from a server that says the lease ends in `endsInMs`. */
async function claimed(request: object, endsInMs: number | undefined) {
  const expires_at = endsInMs === undefined ? "" : new Date(Date.now() + endsInMs).toISOString();
  const renew = vi.fn().mockResolvedValue({});
  const keeper = new LeaseKeeper(async () => ({ issue: { id: "t-1" }, lease: { id: "L", expires_at } }), renew);
  await keeper.invoke("TrackerService/ClaimWork", { owner: "a", name: "b", ...request }, {});
  return { keeper, renew };
}

test("a lease is renewed three times in its ttl, until the keeper stops", async () => {
  const { keeper, renew } = await claimed({}, 60 * MINUTE);
  await vi.advanceTimersByTimeAsync(60 * MINUTE);
  expect(renew).toHaveBeenCalledTimes(3);
  expect(renew.mock.lastCall.slice(0, 2)).toEqual([
    "TrackerService/RenewLease",
    { owner: "a", name: "b", id: "t-1", lease: "L" },
  ]);
  keeper.stop();
  await vi.advanceTimersByTimeAsync(60 * MINUTE);
  expect(renew).toHaveBeenCalledTimes(3);
});

test("a server whose clock is ahead does not slow the renewals", async () => {
  const { renew } = await claimed({ ttl: "3s" }, 10 * MINUTE);
  await vi.advanceTimersByTimeAsync(3_000);
  expect(renew).toHaveBeenCalledTimes(3);
});

test("a lease that never ends is not renewed", async () => {
  const { renew } = await claimed({ ttl: 0 }, undefined);
  await vi.advanceTimersByTimeAsync(600 * MINUTE);
  expect(renew).not.toHaveBeenCalled();
});

test("a renewal is tried again soon while the server is away, and never after the lease is lost", async () => {
  const { renew } = await claimed({}, 60 * MINUTE);
  renew.mockRejectedValueOnce(new Refusal("unavailable", "")).mockRejectedValueOnce(new Refusal("lease_lost", ""));
  await vi.advanceTimersByTimeAsync(20 * MINUTE + 5_000);
  expect(renew).toHaveBeenCalledTimes(2);
  await vi.advanceTimersByTimeAsync(600 * MINUTE);
  expect(renew).toHaveBeenCalledTimes(2);
});
