import { expect, test } from "vitest";
import { Event } from "../../../libs/contracts/index.js";
import { mergeBatches } from "./merge.js";

const run = (id, times, { more = false, size = 0 } = {}) => ({
  from: { service: "s", id, position: 0 },
  events: times.map((time, index) => Event.create({ position: index + 1, time: new Date(time), id: "x".repeat(size) })),
  more,
});
const merge = (runs, limit = 10) => {
  const { entries, truncated } = mergeBatches(runs, limit);
  return [entries.map(({ place }) => place.id + place.position).join(" "), truncated];
};

test("streams are interleaved by time, and keep their order at one instant", () => {
  expect(merge([run("a", [1, 3, 3]), run("b", [2, 4])])).toEqual(["a1 b1 a2 a3 b2", false]);
  expect(merge([run("a", [1, 3, 3]), run("b", [2, 4])], 2)).toEqual(["a1 b1", true]);
});

test("a page ends where an unread event could come next", () => {
  expect(merge([run("a", [1], { more: true }), run("b", [5])])).toEqual(["a1", true]);
});

test("large events make short pages, but never an empty one", () => {
  expect(merge([run("a", [1, 2, 3], { size: 2 ** 20 })])).toEqual(["a1 a2", true]);
  expect(merge([run("a", [1, 2], { size: 2 ** 22 })])).toEqual(["a1", true]);
});
