import { expect, test } from "vitest";
import { Run } from "../../../../libs/contracts/index.js";
import { heldBack } from "./limits.js";
import { decidePlace, withPlaces } from "./places.js";

const runIn = (place?: string, outcome = "running") => Run.fromPartial({ id: "r", outcome, place });
const limits = { max_running: 1, daily_tokens: 0, daily_cost_usd: 0 };
const fleet = (counts) => ({ pause: null, limits, spent: { day: "", tokens: 0, cost_usd: 0 }, ...counts });
const granted = (run, counts) => decidePlace(run, "held", fleet(counts)).map(({ value }) => value.report.place);

test("a run that has given up its place leaves room under the cap, until it wants it back", () => {
  const waiting = withPlaces(fleet({ running: 1 }), runIn(), runIn("given_up"));
  expect(heldBack(waiting, 0)).toBe("");
  expect(heldBack(withPlaces(waiting, runIn("given_up"), runIn("wanted")), 0)).toContain("cap of 1");
  expect(withPlaces(waiting, runIn("given_up"), runIn("given_up", "landed")).placesGivenUp).toBe(0);
});

test("it gets its place back only when the cap has room", () => {
  expect(granted(runIn("given_up"), { running: 2, placesGivenUp: 1 })).toEqual(["wanted"]);
  expect(granted(runIn("wanted"), { running: 2, placesWanted: 1 })).toEqual([]);
  expect(granted(runIn("wanted"), { running: 2, placesWanted: 2 })).toEqual(["held"]);
});
