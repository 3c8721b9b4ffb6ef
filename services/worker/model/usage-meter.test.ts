import { expect, test } from "vitest";
import { UsageMeter } from "./usage-meter.js";

const used = (costUsd?: number, gate?: string) => (meter: UsageMeter) =>
  meter.observe({ type: "usage", usage: { inputTokens: 1, outputTokens: 1, costUsd } }, gate);
const step = (name: string) => (meter: UsageMeter) => meter.startStep(name);
const [turn, review] = [step("implement"), step("review")];
const reviewerSpeaks = (meter: UsageMeter) => meter.observe({ type: "text", text: "Fine" }, "standards");

test.each([
  ["no agent has run", [step("check")], true],
  [
    "the cost comes at the end of the turn",
    [turn, used(), used(1), review, reviewerSpeaks, used(0, "standards")],
    true,
  ],
  ["the agent reports nothing", [turn], false],
  ["a turn was interrupted before its cost came", [turn, used(), turn, used(1)], false],
  ["only the reviewer has a price", [turn, used(), review, used(1, "standards")], false],
  ["the reviewer reports nothing", [turn, used(1), review, reviewerSpeaks], false],
])("whether the cost is complete when %s", (_, steps, isComplete) => {
  const meter = new UsageMeter();
  for (const apply of steps) apply(meter);
  expect(meter.isCostComplete).toBe(isComplete);
});
