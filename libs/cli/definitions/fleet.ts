import { OUTCOMES } from "../../domain/runs/outcomes.js";
import { DIMENSIONS } from "../../domain/runs/statistics.js";
import { type Command, defineCommand, inArea } from "../framework/command.js";
import { PAGE_OPTIONS, reason } from "../options/common.js";

const all = { type: "flag", summary: "in every repository that you maintain" } as const;
const ANY_ID = "ID is an issue, a forge thread or a run.";

export const FLEET_COMMANDS: readonly Command[] = inArea("Work", [
  defineCommand({
    usage: "fleet",
    summary: "Show who works on what, or set the cap and the budget",
    options: {
      maxRunning: { type: "integer", value: "N", summary: "the maximum number of concurrent runs" },
      dailyTokens: { type: "integer", value: "N", summary: "how many tokens runs may use in a day" },
      dailyCost: { type: "text", value: "DOLLARS", summary: "how much runs may cost in a day" },
      runCost: { type: "text", value: "DOLLARS", summary: "how much one run may cost" },
      issueCost: { type: "text", value: "DOLLARS", summary: "how much all runs of one issue may cost" },
    },
    details: `0 removes a limit. A day starts at midnight UTC. A run that reaches a limit is stopped, and its work is kept.

Example:
  muster fleet --max-running 4 --daily-cost 50`,
    load: async () => (await import("../handlers/fleet/fleet.js")).fleet,
  }),
  defineCommand({
    usage: "runs [ID]",
    summary: "List the workers' runs, or show one with its transcript",
    options: {
      issue: { type: "text", value: "ID", summary: "only the runs on this issue or thread" },
      outcome: { type: "text", value: "OUTCOME", summary: "only those with this outcome", choices: OUTCOMES },
      follow: { type: "flag", summary: "keep printing the transcript until the run ends" },
      ...PAGE_OPTIONS,
    },
    details: "ID is a run, or an issue or thread for its newest run. With --follow and --json, each line is one entry.",
    load: async () => (await import("../handlers/fleet/runs.js")).runs,
  }),
  defineCommand({
    usage: "stats",
    summary: "Show what has landed, at what cost and how fast",
    options: {
      by: { type: "text", value: "GROUP", summary: "compare these", choices: DIMENSIONS },
      since: { type: "text", value: "WHEN", summary: "from this day on: a date, or a time ago like 30d" },
      ...PAGE_OPTIONS,
    },
    details: `Example:
  muster stats --by runner --since 30d`,
    load: async () => (await import("../handlers/fleet/stats.js")).stats,
  }),
  defineCommand({
    usage: "diff <ID>",
    summary: "Show an agent's change as it stands",
    options: { stat: { type: "flag", summary: "only list the files" } },
    details: "ID is an issue, a thread or a run. It works during a run and after it.",
    load: async () => (await import("../handlers/fleet/diff.js")).diff,
  }),
  defineCommand({
    usage: "retry <ID>",
    summary: "Send a stuck issue or thread back to the workers",
    options: {
      grant: {
        type: "text",
        value: "DOLLARS",
        summary: "let it spend this much more, past --run-cost and --issue-cost",
      },
    },
    details: "This resets its count of attempts. This also ends a back-off. --grant needs the role maintain.",
    load: async () => (await import("../handlers/fleet/steering.js")).retry,
  }),
  defineCommand({
    usage: "steer <ID> <TEXT>",
    summary: "Interrupt a running agent, and tell it something",
    details: `${ANY_ID} The agent keeps its files and its conversation.

Example:
  muster steer shop-7 "Leave cart.ts alone, and change the caller"`,
    load: async () => (await import("../handlers/fleet/steering.js")).steer,
  }),
  defineCommand({
    usage: "stop <ID>",
    summary: "End an agent, and keep its work",
    options: { reason },
    details: `${ANY_ID} No worker takes it until \`muster retry\` or \`muster rework\`.`,
    load: async () => (await import("../handlers/fleet/steering.js")).stop,
  }),
  defineCommand({
    usage: "answer <ID> <TEXT>",
    summary: "Answer an agent's question",
    details: `${ANY_ID} The agent continues the same conversation.`,
    load: async () => (await import("../handlers/fleet/steering.js")).answer,
  }),
  defineCommand({
    usage: "approve <ID>",
    summary: "Let a change land, or create the issues of a plan",
    options: {
      digest: { type: "text", value: "DIGEST", summary: "refuse if it is no longer the one with this digest" },
    },
    details: `${ANY_ID} Name the run whose change you have read, and a newer change is refused. It needs the role maintain.`,
    load: async () => (await import("../handlers/fleet/steering.js")).approve,
  }),
  defineCommand({
    usage: "rework <ID> <TEXT>",
    summary: "Send a change or a plan back to its agent, and say what to change",
    details: `${ANY_ID} The change may wait for approval or for its merge, or be stuck.`,
    load: async () => (await import("../handlers/fleet/steering.js")).rework,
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
