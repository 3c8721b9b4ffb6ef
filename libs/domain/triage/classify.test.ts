import { expect, test } from "vitest";
import { classify, NOTIFICATION_REASONS } from "./classify.js";

const SURFACE = { verdict: "surface", role: "" };
const IMPLEMENTER = { verdict: "agent", role: "implementer" };

test("the default table, over the whole vocabulary", () => {
  expect(Object.fromEntries(NOTIFICATION_REASONS.map((reason) => [reason, classify(reason)]))).toEqual({
    review_requested: { verdict: "agent", role: "reviewer" },
    assigned: IMPLEMENTER,
    review_feedback: IMPLEMENTER,
    author: IMPLEMENTER,
    mention: SURFACE,
    ci_activity: { verdict: "ignore", role: "" },
    gitea: IMPLEMENTER,
    comment: SURFACE,
    approved: SURFACE,
    unassigned: SURFACE,
    review_request_removed: SURFACE,
  });
});

test.each(["", "security_alert", "Assigned", "constructor", "__proto__"])(
  "the unknown reason %j goes to a person",
  (reason) => {
    expect(classify(reason)).toEqual(SURFACE);
  },
);
