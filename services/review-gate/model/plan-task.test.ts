import { expect, test } from "vitest";
import { GateDefinition, ReviewedChange, Verdict } from "../../../libs/contracts/index.js";
import { bind } from "../../../libs/domain/verdicts/digest.js";
import { beginTask, canResume } from "./plan-task.js";

const gate = GateDefinition.create({ name: "style" });
const LAST = { ...bind(gate, []), account: "ann", change: "c", intent: "Guard the cart", session: "s-1" };

const given = (last = {}) => ({
  when(diffs = ["diff"], intent = LAST.intent) {
    const submission = { ...bind(gate, []), gate, files: [], origin: ReviewedChange.create(), changeName: "c" };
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
  expect(canResume(left, given().when(["a", "b"]))).toBe(true);
  expect(canResume(left, given().when(["ab"]))).toBe(false);
  expect(canResume(left, given().when(["a", "b"], "Other"))).toBe(false);
});
