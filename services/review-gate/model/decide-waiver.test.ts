import { expect, test } from "vitest";
import { Verdict } from "../../../libs/contracts/index.js";
import { decideWaiver, readReason } from "./decide-waiver.js";

const SUBJECT = { change: "c", gate: "style", digest: "d", attestation: "independent" };
const findings = [
  { number: 1, grade: "MAJOR" },
  { number: 2, grade: "MODERATE" },
  { number: 3, grade: "MAJOR", waived_by: "eve" },
];
const when = (numbers) => decideWaiver(Verdict.create({ ...SUBJECT, findings }), numbers, "ann", "Agreed");

test.each([
  [[2], [2], "blocked"],
  [[1], [1], "fixes_required"],
  [[3, 2, 1], [1, 2], "passed"],
])("waiving %j waives %j, and leaves the verdict %s", (asked, findings, state) => {
  expect(when(asked)).toEqual([{ $case: "findings_waived", value: { ...SUBJECT, findings, reason: "Agreed", state } }]);
});

test("a finding keeps its first waiver", () => expect(when([3])).toEqual([]));

test("no finding, or an unknown one, is refused", () => {
  expect(() => when([])).toThrow("No finding is named");
  expect(() => when([1, 4])).toThrow("has no finding 4");
});

test("a reason is trimmed, and must be 1 to 2000 characters", () => {
  expect(readReason(" Agreed\n")).toBe("Agreed");
  for (const reason of [" ", "x".repeat(2001)]) expect(() => readReason(reason)).toThrow("give one");
});
