import { expect, test } from "vitest";
import { TriageSettings } from "../../../libs/contracts/index.js";
import { checkSettings, decideSettings } from "./decide-settings.js";

const CURRENT = TriageSettings.create({ version: 3, budget: 5 });
const when = (change) => decideSettings(checkSettings(TriageSettings.create({ ...CURRENT, ...change })), CURRENT);
const rule = (fields) => ({ name: "bots", verdict: "ignore", ...fields });

test("a change is stored trimmed and without duplicates, under the next version", () => {
  const change = {
    trusted_actors: [" ann", "ann"],
    disabled_guards: ["budget", "budget"],
    rules: [rule({ name: " bots " })],
  };
  const settings = { ...CURRENT, version: 4, trusted_actors: ["ann"], disabled_guards: ["budget"], rules: [rule()] };
  expect(when(change)).toMatchObject([{ $case: "triage_settings_changed", value: { settings } }]);
});

test("the same settings produce no event", () => expect(when({})).toEqual([]));

test("a stale version is refused", () => {
  expect(() => when({ version: 2 })).toThrow(expect.objectContaining({ reason: "version_conflict" }));
});

test.each([
  [{ budget: -1 }, "budget is below 0"],
  [{ disabled_guards: ["backlog"] }, 'A guard is "backlog"'],
  [{ trusted_actors: [" "] }, "has a blank entry"],
  [{ rules: [rule(), rule()] }, 'has two named "bots"'],
  [{ rules: [rule({ name: " " })] }, "without a name"],
  [{ rules: [rule({ verdict: "maybe" })] }, "The verdict of the rule"],
  [{ rules: [rule({ role: "reviewer" })] }, "is for the verdict agent"],
  [{ rules: [rule({ verdict: "agent" })] }, "use one of reviewer, implementer"],
  [{ rules: [rule({ kind: "wiki" })] }, "use one of issue, pr"],
])("%j is refused", (change, message) => expect(() => when(change)).toThrow(message));
