import { expect, onTestFinished, test, vi } from "vitest";
import { useStack } from "../support/stack.js";
import { fleetIn } from "./fleet.js";
import { newTracker } from "./tracker.js";

const stack = useStack({ services: ["tracker-projection"] });

test("an answered job waits for its machine while that is busy, and not for one that has gone", async () => {
  const tracker = await newTracker(stack);
  const fleet = fleetIn(stack, tracker.repository);
  for (const host of ["busy", "gone"]) {
    await tracker.create(`Asked on ${host}`);
    await (await fleet.start({ host })).finish("needs_person", { summary: "Which port?", stuck_on: "question" });
  }
  await tracker.create("Long");
  const long = await fleet.start({ host: "busy" });
  await tracker.create("Urgent", { priority: "0" });
  for (const id of ["t-1", "t-2"]) await fleet.call("AnswerQuestion", { id, text: "8080" });
  expect(await tracker.ready()).toEqual(["t-4"]);

  // The services run in this process, so this moves their clock.
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 121_000, shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  await expect.poll(tracker.ready).toEqual(["t-4", "t-2"]);
  await long.finish("released");
  expect((await fleet.start({ host: "busy" })).run.issue_id).toBe("t-1");
});
