import { OUTCOMES } from "../../domain/runs/outcomes.js";
import { type Command, defineCommand, inArea } from "../framework/command.js";
import { PAGE_OPTIONS, reason } from "../options/common.js";

const all = { type: "flag", summary: "in every repository that you maintain" } as const;

export const FLEET_COMMANDS: readonly Command[] = inArea("Work", [
  defineCommand({
    usage: "fleet",
    summary: "Show who works on what, or set the cap and the budget",
    options: {
      maxRunning: { type: "integer", value: "N", summary: "the maximum number of concurrent runs" },
      dailyTokens: { type: "integer", value: "N", summary: "how many tokens runs may use in a day" },
      dailyCost: { type: "text", value: "DOLLARS", summary: "how much runs may cost in a day" },
    },
    details: `0 removes a limit. A day starts at midnight UTC.

Example:
  muster fleet --max-running 4 --daily-cost 50`,
    load: async () => (await import("../handlers/fleet/fleet.js")).fleet,
  }),
  defineCommand({
    usage: "runs [ID]",
    summary: "List the workers' runs, or show one with its log",
    options: {
      issue: { type: "text", value: "ID", summary: "only the runs on this issue or thread" },
      outcome: { type: "text", value: "OUTCOME", summary: "only those with this outcome", choices: OUTCOMES },
      ...PAGE_OPTIONS,
    },
    load: async () => (await import("../handlers/fleet/runs.js")).runs,
  }),
  defineCommand({
    usage: "retry <ID>",
    summary: "Send a stuck issue or thread back to the workers",
    details: "This resets its count of attempts. This also ends a back-off.",
    load: async () => (await import("../handlers/fleet/control.js")).retry,
  }),
  defineCommand({
    usage: "approve <ID>",
    summary: "Let a change that waits with edits to protected paths land",
    details: "It allows exactly those edits, which `muster why ID` shows. It needs the role maintain.",
    load: async () => (await import("../handlers/fleet/control.js")).approve,
  }),
  defineCommand({
    usage: "pause",
    summary: "Stop new claims, by every worker and agent",
    options: { reason, all },
    details: "Running work continues.",
    load: async () => (await import("../handlers/fleet/control.js")).pause,
  }),
  defineCommand({
    usage: "resume",
    summary: "End a pause, and retry stopped runners",
    options: { runner: { type: "text", value: "NAME", summary: "only retry this runner" }, all },
    load: async () => (await import("../handlers/fleet/control.js")).resume,
  }),
]);
