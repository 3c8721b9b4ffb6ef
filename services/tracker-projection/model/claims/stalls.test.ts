import { expect, test } from "vitest";
import { expiryAfterStalls } from "./stalls.js";

/** For a lease of 30 seconds. All times are in seconds. */
const endOf = (expiry: number, now: number, stalls: number[][], arrivedAt = now) =>
  expiryAfterStalls(expiry * 1000, 30_000, {
    stalls: stalls.map(([from, until]) => ({ from: from * 1000, until: until * 1000 })),
    arrivedAt: arrivedAt * 1000,
    now: now * 1000,
  }) / 1000;

test("after a stall a holder has as long again, up to its ttl, and only once", () => {
  expect(endOf(100, 105, [[95, 105]])).toBe(115);
  expect(endOf(115, 115, [[95, 105]])).toBe(115);
  expect(endOf(100, 1_000, [[95, 1_000]])).toBe(1_030);
  expect(endOf(100, 100, [[78, 98]])).toBe(118);
});

test("a stall during the extension counts too", () => {
  const stalls = [
    [110, 120],
    [95, 105],
  ];
  expect(endOf(100, 120, stalls)).toBe(130);
});

test("a stall changes nothing if it was long ago, began after the lease's end, or was short", () => {
  for (const stall of [
    [70, 80],
    [101, 200],
    [99, 101],
  ])
    expect(endOf(100, 200, [stall])).toBe(100);
});

test("a call that arrived in time finds the lease valid, however long it waited", () => {
  expect(endOf(100, 101, [], 99)).toBe(103);
  expect(endOf(100, 101, [], 100)).toBe(100);
});
