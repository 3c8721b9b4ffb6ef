import { expect, test } from "vitest";
import { GateDefinition, ReviewedChange, Verdict } from "../../../libs/contracts/index.js";
import { bind } from "../../../libs/domain/verdicts/digest.js";
import { beginTask, canResume } from "./plan-task.js";

const gate = GateDefinition.create({ name: "style" });
const LAST = { ...bind(gate, []), account: "ann", change: "c", intent: "Guard the cart", session: "s-1" };

const given = (last = {}, runs = []) => ({
  when(diffs = ["diff"], intent = LAST.intent) {
    const submission = { ...bind(gate, []), gate, files: [], origin: ReviewedChange.create(), changeName: "c", runs };
    const current = { ...submission, account: "ann", lastVerdict: Verdict.create({ ...LAST, ...last }) };
    return beginTask(current, "review", intent, diffs);
  },
});

test("a round continues the last round's conversation, unless its diff is split", () => {
  expect(given().when().session).toBe("s-1");
  expect(given().when(["a", "b"]).session).toBe("");
});

test.each([
  ["account", { account: "eve" }],
  ["change", { change: "d" }],
  ["intent", { intent: "Other" }],
  ["gate definition", bind({ ...gate, rules: ["No globals"] }, [])],
])("a conversation of another %s is not continued", (_name, last) => expect(given(last).when().session).toBe(""));

test("unfinished work is resumed only for the same intent and the same split", () => {
  const left = given().when(["a", "b"]);
  expect(canResume(left, given().when(["a", "b"]), { runs: [] })).toBe(true);
  expect(canResume(left, given().when(["ab"]), { runs: [] })).toBe(false);
  expect(canResume(left, given().when(["a", "b"], "Other"), { runs: [] })).toBe(false);
});

test("a run's unfinished review is resumed only by that job's runs, and they resume no other", () => {
  const [byHand, byRun] = [given().when(), given({}, ["r-1"]).when()];
  expect(canResume(byRun, byRun, { runs: ["r-2", "r-1"] })).toBe(true);
  expect(canResume(byRun, byHand, { runs: [] })).toBe(false);
  expect(canResume(byHand, byRun, { runs: ["r-1"] })).toBe(false);
});
