import { expect, test } from "vitest";
import { Verdict } from "../../../libs/contracts/index.js";
import { checkReply, decideReply } from "./decide-reply.js";

const TASK = { change: "c", intent: "Guard the cart", session: "", problem: "" };
const JUDGE = { ...TASK, kind: "judge" };
const REVIEW = {
  ...TASK,
  kind: "review",
  draft: Verdict.create({ gate: "style" }),
  maxRounds: 4,
  parts: [10],
  reviews: [],
};

const given = (progress) => ({
  when: (text, model = "m-1") => decideReply("acme/shop", undefined, progress, { text, session: "s-1", model }),
});

test.each([
  ["VERDICT: accepted", { accepted: true, cause: "" }],
  ["VERDICT: refused — gives a reason", { accepted: false, cause: "gives a reason" }],
])("the judge's %j ends the task", (text, judgement) => {
  const value = { change: "c", intent: "Guard the cart", judge: "m-1", ...judgement };
  expect(given(JUDGE).when(text)).toEqual({
    outcome: "read",
    problem: "",
    events: [{ $case: "intent_judged", value }],
  });
});

test("a review ends the round, and keeps its session", () => {
  const { events, next } = given(REVIEW).when("VERDICT: major=0 moderate=0 minor=0");
  const verdict = { reviewer: "m-1", session: "s-1", round: 1 };
  expect(events).toMatchObject([{ $case: "round_finished", value: { state: "passed", verdict } }]);
  expect(next).toBeUndefined();
});

test("a split diff's round ends with its last part, and numbers the findings worst first", () => {
  const first = given({ ...REVIEW, parts: [10, 10] }).when("MINOR a.ts:1 Rename\nVERDICT: major=0 moderate=0 minor=1");
  expect(first.events).toEqual([]);
  const { events } = given(first.next).when("MAJOR b.ts:2 Wrong\nVERDICT: major=1 moderate=0 minor=0");
  const findings = [
    { number: 1, grade: "MAJOR" },
    { number: 2, grade: "MINOR" },
  ];
  expect(events).toMatchObject([{ value: { state: "blocked", verdict: { session: "", findings } } }]);
});

test.each([JUDGE, REVIEW])("an unreadable reply to a $kind task is asked for once more", (progress) => {
  const first = given(progress).when("Looks fine");
  expect(first).toMatchObject({ outcome: "ask_again", events: [], next: { session: "s-1" } });
  expect(given(first.next).when("Looks fine")).toMatchObject({ outcome: "unreadable", events: [], next: progress });
});

test("a model's name cannot add a field to the trailer", () => {
  const judge = (model) => given(JUDGE).when("VERDICT: accepted", model).events[0].value.judge;
  expect([judge("m major=0"), judge(" ")]).toEqual(["m_major_0", "unknown"]);
});

test("an oversized reply or name is refused", () => {
  expect(() => checkReply({ text: "x".repeat(2 ** 20 + 1), session: "", model: "" })).toThrow("over 1 MiB");
  expect(() => checkReply({ text: "", session: "", model: "x".repeat(201) })).toThrow("over 200 characters");
});
