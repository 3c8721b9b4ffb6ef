import { expect, test } from "vitest";
import { GateDefinition, ReviewedChange, Verdict } from "../../../libs/contracts/index.js";
import { bind } from "../../../libs/domain/verdicts/digest.js";
import { evolveChange } from "./change.js";
import { decideStep, finishRound, outcomeOf } from "./decide-round.js";

const GATE = GateDefinition.create({ name: "style", max_rounds: 2 });
const INTENT = "Guard the empty cart";

const verdictWith = (grades, gate = GATE) => {
  const findings = grades.map((grade, index) => ({ number: index + 1, grade, text: "Wrong" }));
  return Verdict.create({ ...bind(gate, []), digest: "old", change: "c", gate: "style", intent: INTENT, findings });
};
const BLOCKED = verdictWith(["MAJOR"]);
const opened = { $case: "change_opened", value: { author: "ann" } };
const judged = (accepted) => ({ $case: "intent_judged", value: { intent: INTENT, accepted, cause: "a reason" } });
const round = (state) => ({ $case: "round_finished", value: { verdict: BLOCKED, state } });
const stuck = { $case: "review_stuck", value: { gate: "style" } };
const granted = { $case: "rounds_granted", value: { gate: "style" } };

const changeAfter = (...events) => [opened, ...events].reduce(evolveChange, undefined);

function given(events, { gate = GATE, ...more } = {}) {
  const caller = { repository: "acme/shop", account: "ann", author: "ann", attestation: "self-attested", runs: [] };
  const submission = { gate, files: [], origin: ReviewedChange.create(), changeName: "c", ...bind(gate, []) };
  return { ...caller, ...submission, change: changeAfter(...events), ...more };
}

test("a new intent is judged first, and an empty or a refused one is turned down", () => {
  expect(decideStep(given([]), INTENT, false)).toEqual({ kind: "judge", intent: INTENT });
  expect(() => decideStep(given([]), "", false)).toThrow("The intent is empty");
  expect(() => decideStep(given([judged(false)]), INTENT, false)).toThrow(
    expect.objectContaining({ reason: "intent_refused" }),
  );
});

test("an accepted intent stays, until it is restated", () => {
  const accepted = given([judged(true)]);
  expect(decideStep(accepted, "Other", false)).toEqual({ kind: "review", intent: INTENT });
  expect(decideStep(accepted, INTENT, true)).toEqual({ kind: "review", intent: INTENT });
  expect(decideStep(accepted, "Other", true)).toEqual({ kind: "judge", intent: "Other" });
});

test("a gate without the judge takes an intent as it is and keeps it, but not for the other gates", () => {
  const gate = { ...GATE, skip_intent_judge: true };
  expect(decideStep(given([], { gate }), INTENT, false)).toEqual({ kind: "review", intent: INTENT });
  expect(() => decideStep(given([], { gate }), "", false)).toThrow("The intent is empty");
  const later = given([round("blocked")], { gate, lastVerdict: BLOCKED });
  expect(decideStep(later, "", false)).toEqual({ kind: "review", intent: INTENT });
  expect(decideStep(later, "Other", true)).toEqual({ kind: "review", intent: "Other" });
  expect(decideStep({ ...later, gate: GATE }, INTENT, false).kind).toBe("judge");
});

test("a digest that has a verdict is not reviewed again", () => {
  const step = decideStep(given([], { verdict: BLOCKED }), INTENT, false);
  expect(step).toEqual({ kind: "settled", outcome: { verdict: BLOCKED }, events: [] });
});

test("an independent gate sends its author to another account", () => {
  const gate = { ...GATE, independent: true };
  expect(decideStep(given([], { gate }), INTENT, false).outcome.reason).toContain("muster review --author ann");
  expect(decideStep(given([], { gate, attestation: "independent" }), INTENT, false).kind).toBe("judge");
});

test("an advisory verdict is copied to a later version, unless the gate has changed", () => {
  const gate = { ...GATE, advisory: true };
  const lastVerdict = verdictWith(["MODERATE"], gate);
  const verdict = { findings: lastVerdict.findings, unreviewed_fix: { reviewed_digest: "old", lines: 0 } };
  const { events } = decideStep(given([judged(true)], { gate, lastVerdict }), "", false);
  expect(events).toMatchObject([{ $case: "fix_accepted", value: { verdict } }]);
  const stricter = { ...gate, rules: ["No globals"] };
  expect(decideStep(given([judged(true)], { gate: stricter, lastVerdict }), "", false).kind).toBe("review");
});

test("a change that has used up its rounds is reported once, until more are granted", () => {
  const when = (...events) => decideStep(given([judged(true), ...events], { lastVerdict: BLOCKED }), "", false);
  const spent = [round("blocked"), round("fixes_required")];
  expect(when(round("blocked")).kind).toBe("review");
  expect(when(round("blocked"), round("passed"), round("blocked")).kind).toBe("review");
  expect(when(...spent)).toMatchObject({ outcome: { stuck: true }, events: [{ $case: "review_stuck" }] });
  expect(when(...spent, stuck)).toMatchObject({ outcome: { stuck: true }, events: [] });
  expect(when(...spent, stuck, granted).kind).toBe("review");
});

test("a passing verdict is not reported as stuck", () => {
  const verdict = verdictWith([]);
  expect(outcomeOf(given([stuck], { verdict, lastVerdict: BLOCKED }))).toEqual({ verdict });
  expect(outcomeOf(given([stuck], { verdict: BLOCKED, lastVerdict: BLOCKED })).stuck).toBe(true);
});

test.each([
  [[], ["MINOR"], "passed", []],
  [[], ["MAJOR"], "blocked", []],
  [[round("blocked")], ["MODERATE"], "fixes_required", []],
  [[round("blocked")], ["MAJOR"], "blocked", [{ $case: "review_stuck", value: { author: "ann", rounds: 2 } }]],
])("round %# ends with its number and state", (earlier, grades, state, more) => {
  const finished = { $case: "round_finished", value: { state, verdict: { round: earlier.length + 1 } } };
  expect(finishRound("acme/shop", changeAfter(...earlier), verdictWith(grades), 2)).toMatchObject([finished, ...more]);
});
