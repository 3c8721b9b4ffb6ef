import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test } from "vitest";
import { Places } from "./places.js";

const { signal } = new AbortController();
const isDone = (promise: Promise<unknown>) => Promise.race([promise.then(() => true), nextTurn(false)]);

test("a route's cap leaves room for the other routes", async () => {
  const places = new Places(3, [1, undefined]);
  const first = places.placeFor(0);
  await first.take(signal);
  await first.take(signal);
  expect(places.fullRoutes()).toEqual([true, false]);
  const second = places.placeFor(0).take(signal);
  expect(await isDone(second)).toBe(false);
  expect(await isDone(places.placeFor(1).take(signal))).toBe(true);
  first.release();
  expect(await isDone(second)).toBe(true);
});

test("a run that takes its place again comes before new work", async () => {
  const places = new Places(1, []);
  const [first, second] = [places.placeFor(undefined), places.placeFor(undefined)];
  await first.take(signal);
  first.release();
  await second.take(signal);
  const [room, again] = [places.waitForRoom(signal), first.take(signal)];
  second.release();
  expect([await isDone(again), await isDone(room)]).toEqual([true, false]);
  first.release();
  expect(await isDone(room)).toBe(true);
});

test("a run that ends while it waits leaves no place taken", async () => {
  const places = new Places(2, [1]);
  await places.placeFor(0).take(signal);
  const end = new AbortController();
  const waiting = places.placeFor(0).take(end.signal);
  const room = places.waitForRoom(signal);
  end.abort();
  await expect(waiting).rejects.toThrow();
  expect(await isDone(room)).toBe(true);
});
