import { expect, test } from "vitest";
import { LANES } from "../../../../libs/domain/issues/vocabulary.js";
import {
  caller,
  claimed,
  closed,
  created,
  finished,
  given,
  imported,
  linked,
  settings,
  started,
  synced,
} from "../../../../test/tracker/given.js";
import { isClaimableBy, reasonsNotClaimable, reasonsNotReady } from "./ready.js";

const [one, two, three] = ["t-1", "t-2", "t-3"].map((id) => created(id));
const childOf = (child, parent) => linked(child, "parent-child", parent);

async function explain({ view, issue }) {
  const reasons = reasonsNotReady(issue, await view.neighboursOf(issue, "out"), ({ id }) => id);
  return { ready: issue.ready, reasons };
}

test.each([
  ["It is closed.", [one, closed("t-1")]],
  ["It is claimed by robin", [one, claimed()]],
  ["Its status is blocked", [created("t-1", { status: "blocked" })]],
  ["Its status is deferred", [created("t-1", { status: "deferred" })]],
  ["which counts as backlog", [synced({ origin: { category: "backlog" } })]],
  ["It is deferred until", [created("t-1", { defer_until: "+1h" })]],
  ["It is blocked by t-2.", [one, two, linked("t-1", "blocks", "t-2")]],
  ["It waits for the children of t-2.", [one, two, three, childOf("t-3", "t-2"), linked("t-1", "waits-for", "t-2")]],
  ["Its parent t-2 is blocked.", [one, two, three, childOf("t-1", "t-2"), linked("t-2", "blocks", "t-3")]],
  ["Its parent t-2 is deferred.", [one, created("t-2", { status: "deferred" }), childOf("t-1", "t-2")]],
  ["Its edge to t-9 is unresolved", [one, linked("t-1", "parent-child", "t-9", { expects_target: true })]],
  ["It is marked pinned.", [imported({ pinned: true })]],
  ["the type gate is never ready", [created("t-1", { issue_type: "gate" })]],
  ["is running an agent", [one, started({ dispatch: { id: "d-1", role: "reviewer" } })]],
  ["It backs off until", [one, started(), finished("failed")]],
  ["It waits for a person", [one, started(), finished("needs_person")]],
])("not ready: %s", (reason, steps) =>
  given(steps)
    .when(explain)
    .thenResult({ ready: false, reasons: [expect.stringContaining(reason)] }),
);

const waitsFor = (any_children) => [
  one,
  two,
  three,
  created("t-4"),
  childOf("t-3", "t-2"),
  childOf("t-4", "t-2"),
  linked("t-1", "waits-for", "t-2", { any_children }),
];

test.each([
  ["its blocker is closed", [one, two, linked("t-1", "blocks", "t-2"), closed("t-2")]],
  ["its blocker is pinned", [one, created("t-2", { status: "pinned" }), linked("t-1", "blocks", "t-2")]],
  ["its blocker does not exist", [one, linked("t-1", "blocks", "t-9")]],
  ["its edge only informs", [one, two, linked("t-1", "related", "t-2")]],
  ["it waits for any child, and one is closed", [waitsFor(true), closed("t-3")]],
  ["it waits for all children, and all are closed", [waitsFor(false), closed("t-3"), closed("t-4")]],
  ["it was deferred to a time that has passed", [created("t-1", { status: "deferred", defer_until: "2020-01-01" })]],
  ["its source calls a todo item deferred", [synced({ origin: { status: "deferred" } })]],
  [
    "its parents form a cycle, whose blocker is closed",
    [one, two, three, childOf("t-1", "t-2"), childOf("t-2", "t-1"), linked("t-2", "blocks", "t-3"), closed("t-3")],
  ],
])("ready: %s", (_name, steps) => given(steps).when(explain).thenResult({ ready: true, reasons: [] }));

test("an issue that waits for all children stays blocked until the last is closed", () =>
  given(waitsFor(false))
    .when(() => closed("t-3"))
    .thenState({ issue: { blocked: true, lane: LANES.indexOf("Stalled") } }));

test("a blocker has the impact of the most urgent issue that waits for it, however indirectly", async () => {
  const chain = [one, two, created("t-3", { priority: "0" }), linked("t-2", "blocks", "t-1")];
  await given(chain)
    .when(() => linked("t-3", "blocks", "t-2"))
    .thenState({ issue: { impact: 0 } });
  await given(chain, linked("t-3", "blocks", "t-2"))
    .when(() => closed("t-3"))
    .thenState({ issue: { impact: 2 } });
});

const claimable = ({ issue, context }) => [isClaimableBy(issue, context), reasonsNotClaimable(issue, context.settings)];

test.each([
  ["it is an epic", [created("t-1", { issue_type: "epic" })]],
  ["it has open children", [one, two, childOf("t-2", "t-1")]],
  ["it has no acceptance criteria", [settings({ require_criteria: true }), one]],
  ["It is assigned to sam", [created("t-1", { assignee: "sam" })]],
])("a claim without an id skips an issue: %s", (reason, steps) =>
  given(steps)
    .when(claimable)
    .thenResult([false, [expect.stringContaining(reason)]]),
);

test.each(["", "fleet", "one"])(
  "the agent one of the account fleet can claim an issue that is assigned to %j",
  (assignee) =>
    given(
      settings({ require_criteria: true }),
      created("t-1", { assignee, acceptance_criteria: "Works" }),
      caller("fleet", { agent: "one" }),
    )
      .when(({ issue, context }) => isClaimableBy(issue, context))
      .thenResult(true),
);
