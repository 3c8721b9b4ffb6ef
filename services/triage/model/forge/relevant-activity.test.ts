import { expect, test } from "vitest";
import { relevantActivity } from "./relevant-activity.js";

/** Each step is a kind, an actor, and a subject or a text. */
function reasons(steps: string[], feedReason?: string) {
  const activity = steps.map((step, time) => {
    const [kind, actor, more] = step.split(" ");
    return { id: step, kind, actor, time, ...(/assigned|request/.test(kind) ? { subject: more } : { text: more }) };
  });
  const relevant = relevantActivity({ author: activity[0].actor, closed: false, activity }, "bot", feedReason);
  return relevant.map(({ activity, reason, isOpenRequest }) => `${activity.time} ${reason}${isOpenRequest ? "!" : ""}`);
}

test("a comment counts by how the account was involved when it was written", () => {
  const steps = ["opened ann", "commented ann", "assigned ann eve", "assigned ann Bot", "commented ann @bot"];
  expect(reasons(steps)).toEqual(["3 assigned!", "4 assigned"]);
  expect(reasons([...steps, "unassigned ann bot", "commented ann"])).toEqual([
    "3 assigned",
    "4 assigned",
    "5 unassigned",
  ]);
});

test("a reviewer hears of later talk as comments, and a review answers the request", () => {
  const steps = ["opened ann", "review_requested ann bot", "reviewed bot", "commented ann", "approved eve @bot"];
  expect(reasons(steps)).toEqual(["1 review_requested", "2 comment", "3 comment", "4 mention"]);
});

test("on the account's own pull request, an approval is no feedback", () => {
  const steps = ["opened bot", "reviewed ann", "commented ann", "approved ann"];
  expect(reasons(steps)).toEqual(["1 review_feedback", "2 author", "3 approved"]);
});

test("a team's review request counts once, if the feed says so and none names the account", () => {
  const steps = ["opened ann", "team_review_requested ann", "team_review_requested ann"];
  expect(reasons(steps)).toEqual([]);
  expect(reasons(steps, "review_requested")).toEqual(["1 review_requested!"]);
  expect(reasons([...steps, "review_requested ann bot"], "review_requested")).toEqual(["3 review_requested!"]);
});

test("where several people asked teams for a review, it cannot be told who asked the account's", () => {
  const activity = ["ann", "eve"].map((actor) => ({ id: actor, kind: "team_review_requested", actor }));
  const actors = (some) =>
    relevantActivity({ author: "eve", activity: some }, "bot", "review_requested").map(
      ({ activity }) => activity.actor,
    );
  expect([actors(activity.slice(1)), actors(activity)]).toEqual([["eve"], [""]]);
});
