import { expect, test } from "vitest";
import { Notification, TriageFacts, TriageSettings } from "../../../libs/contracts/index.js";
import { decideVerdict } from "./decide-verdict.js";

function decide({ facts = {}, settings = {}, ...notification }) {
  const { verdict, role, decided_by } = decideVerdict(
    Notification.fromPartial({ reason: "assigned", number: 1, actor: "ann", forge: "hub", ...notification }),
    TriageFacts.fromPartial({ writer: true, ...facts }),
    TriageSettings.fromPartial(settings),
  );
  return `${role || verdict} ${decided_by}`;
}

test("the first rule whose every condition holds reclassifies", () => {
  const bumps = { reasons: ["mention", "assigned"], actors: ["ANN"], labels: ["deps"], kind: "pr", title: "bump" };
  const rules = [
    { name: "bumps", ...bumps, verdict: "ignore" },
    { name: "rest", verdict: "agent", role: "reviewer" },
  ];
  const match = { labels: ["x", "Deps"], is_pr: true, title: "Bump zod", settings: { rules } };
  expect(decide(match)).toBe("ignore rule:bumps");
  for (const miss of [{ reason: "author" }, { actor: "eve" }, { labels: [] }, { is_pr: false }, { title: "Fix" }]) {
    expect(decide({ ...match, ...miss })).toBe("reviewer rule:rest");
  }
});

test.each([
  ["own_activity", { own: true }, "ignore"],
  ["trusted_actor", { writer: false }, "surface"],
  ["closed_thread", { closed: true }, "surface"],
  ["closed_thread", { withdrawn: true }, "ignore"],
  ["budget", { recent_dispatches: 5 }, "surface"],
  ["budget", { recent_dispatches: 5, budget_reported: true }, "ignore"],
])("the guard %s overrules a rule for %j, until it is turned off", (guard, facts, verdict) => {
  const rules = [{ name: "all", verdict: "agent", role: "reviewer" }];
  expect(decide({ facts, settings: { rules } })).toBe(`${verdict} guard:${guard}`);
  expect(decide({ facts, settings: { rules, disabled_guards: [guard] } })).toBe("reviewer rule:all");
});

test("the allow list holds for every forge or for one, and never for an unknown actor", () => {
  const allowing = (entry: string, actor = "ann") =>
    decide({ actor, facts: { writer: false }, settings: { trusted_actors: [entry] } });
  expect([allowing("Ann"), allowing("hub:ann")]).toEqual(Array(2).fill("implementer table"));
  expect([allowing("lab:ann"), allowing("hub:", "")]).toEqual(Array(2).fill("surface guard:trusted_actor"));
});

test("the backlog, and what has no thread, start no agent", () => {
  expect(decide({ facts: { backlog: true } })).toBe("surface guard:backlog");
  expect(decide({ number: 0 })).toBe("surface guard:no_thread");
});
