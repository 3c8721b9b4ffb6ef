import { describe, expect, test } from "vitest";
import { checkIdLengths, decideAbsences, decideChange, dueRead, expiredKeys, keepMissingSince } from "./decide-sync.js";
import { digestOf } from "./item.js";

const task = (id) => ({ kind: "task", id });
const [TODO, DONE] = [
  { name: "todo", category: "todo" },
  { name: "done", category: "done" },
];
const ITEM = {
  ...task("1"),
  title: "Cart",
  content: "",
  status: TODO,
  labels: [],
  depends_on: [],
  repositories: [],
  metadata: "",
};
const blockedBy = (id, kind = "blocks") => ({ to: { source: "plan", ...task(id) }, kind });

describe("an item that has been read", () => {
  const [{ value: first }] = decideChange("plan", ITEM, undefined);
  const STORED = { digest: digestOf(first.item), status: "todo", status_revision: 1 };
  const given = (stored) => ({
    when: (change) => decideChange("plan", { ...ITEM, ...change }, { ...STORED, ...stored }),
  });
  const changed = (status_revision, item = {}) => [{ $case: "source_item_changed", value: { status_revision, item } }];

  test("is recorded under its tracker id if it is new, and not again if it is unchanged", () => {
    expect(first).toMatchObject({ item: { source: "plan", issue_id: "plan:1" }, status_revision: 1 });
    expect(given({}).when({})).toEqual([]);
  });

  test("gets a new status revision only for a new status", () => {
    expect(given({}).when({ title: "Checkout" })).toMatchObject(changed(1, { title: "Checkout" }));
    expect(given({}).when({ status: DONE })).toMatchObject(changed(2));
  });

  test("keeps its revision for a status that Muster wrote, and gets a new one if a person undid that", () => {
    expect(given({ status: "done" }).when({ status: DONE })).toMatchObject(changed(1));
    expect(given({ status: "done" }).when({})).toMatchObject(changed(2));
  });

  test("has each dependency once", () => {
    const depends_on = [blockedBy("2"), blockedBy("2", "related")];
    expect(given({}).when({ depends_on: [...depends_on, blockedBy("2")] })).toMatchObject(changed(1, { depends_on }));
  });

  test("is a fault if its own id or a dependency's is too long", () => {
    const long = "x".repeat(5000);
    expect(checkIdLengths("plan", ITEM)).toBe(ITEM);
    expect(checkIdLengths("plan", { ...ITEM, id: long })).toHaveProperty("fault");
    expect(checkIdLengths("plan", { ...ITEM, depends_on: [blockedBy(long)] })).toMatchObject({ key: "task 1" });
  });
});

describe("after a complete read that saw only the task a/1", () => {
  const when = (...faults) => decideAbsences(["a/1", "a/2", "b"].map(task), new Set(["task a/1"]), faults);

  test.each([
    [[], ["a/2", "b"]],
    [[{ key: "task b" }], ["a/2"]],
    [[{ key: "task a/" }], ["a/2", "b"]],
    [[{ key: "task a/", isPrefix: true }], ["b"]],
    [[{ key: "", isPrefix: true, isSuspicion: true }], []],
  ])("with the faults %j, the tasks %j are gone", (faults, gone) => {
    expect(when(...faults)).toEqual({ gone: gone.map(task), faults });
  });

  test("a suspicion that hides no stored item is not reported", () => {
    expect(when({ key: "task a/1", isSuspicion: true }).faults).toEqual([]);
  });
});

test("a missing item expires delete_after from when it was first missed", () => {
  const now = [{ key: "old", missingSince: 900 }, { key: "new", missingSince: 900 }, { key: "broken" }];
  const faults = keepMissingSince(now, [
    { key: "old", missingSince: 100 },
    { key: "broken", missingSince: 100 },
  ]);
  expect([...expiredKeys(faults, 1099, 1000)]).toEqual([]);
  expect([...expiredKeys(faults, 1100, 1000)]).toEqual(["old"]);
});

test.each([
  [{ succeeded_at: 91 }, undefined],
  [{ failed_at: 91 }, undefined],
  [{ succeeded_at: 90 }, "changes"],
  [{ full_read_at: 50 }, "all"],
  [{ full_read_at: 0 }, "all"],
])("at the time 100, given %j, the read that is due is %s", (last, read) => {
  const times = { succeeded_at: 0, failed_at: 0, full_read_at: 51, ...last };
  expect(dueRead(times, { interval: 10, full_interval: 50 }, 100)).toBe(read);
});
