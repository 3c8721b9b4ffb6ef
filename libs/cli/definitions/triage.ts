import { AGENT_ROLES, HEAD_REASONS, NOTIFICATION_REASONS, VERDICTS } from "../../domain/triage/classify.js";
import { GUARD_NAMES } from "../../domain/triage/guards.js";
import { DISPATCH_STATES, INBOX_STATES } from "../../domain/triage/states.js";
import { type Command, defineCommand, inArea, type OptionDefinition } from "../framework/command.js";
import { PAGE_OPTIONS, reason } from "../options/common.js";

const dryRun = {
  type: "flag",
  summary: "show which past verdicts this would have changed, and change nothing",
} as const satisfies OptionDefinition;

const role = { type: "text", value: "ROLE", summary: "the agent's role", choices: AGENT_ROLES } as const;

export const TRIAGE_COMMANDS: readonly Command[] = inArea("Triage", [
  defineCommand({
    usage: "inbox [ID]",
    summary: "List what needs you, or show one item",
    options: {
      state: {
        type: "text",
        value: "STATE",
        summary: "only items in this state (default: unread)",
        choices: [...INBOX_STATES, "all"],
      },
      ...PAGE_OPTIONS,
    },
    details:
      "Questions, approvals and stuck work come first. It spans every repository that you can see, unless --repo names one.",
    load: async () => (await import("../handlers/triage/inbox.js")).inbox,
  }),
  defineCommand({
    usage: "inbox read [ID...]",
    summary: "Mark items as read",
    options: { all: { type: "flag", summary: "every unread item" } },
    load: async () => (await import("../handlers/triage/inbox.js")).read,
  }),
  defineCommand({
    usage: "inbox unread <ID>",
    summary: "Mark an item as unread",
    load: async () => (await import("../handlers/triage/inbox.js")).unread,
  }),
  defineCommand({
    usage: "inbox snooze <ID> [DURATION]",
    summary: "Hide an item for a day, or as long as given",
    load: async () => (await import("../handlers/triage/inbox.js")).snooze,
  }),
  defineCommand({
    usage: "inbox capture <ID>",
    summary: "File an item as an issue",
    load: async () => (await import("../handlers/triage/inbox.js")).capture,
  }),
  defineCommand({
    usage: "inbox hand <ID>",
    summary: "Give an item's thread to an agent",
    options: { role },
    load: async () => (await import("../handlers/triage/inbox.js")).hand,
  }),
  defineCommand({
    usage: "dispatches [ID]",
    summary: "List agents' work on forge threads, or show one",
    options: {
      all: { type: "flag", summary: "from every repository that you can see" },
      state: {
        type: "text",
        value: "STATE",
        summary: "only this state (default: waiting and running)",
        choices: [...DISPATCH_STATES, "all"],
      },
      ...PAGE_OPTIONS,
    },
    load: async () => (await import("../handlers/triage/dispatches.js")).dispatches,
  }),
  defineCommand({
    usage: "dispatches cancel <ID>",
    summary: "Cancel a waiting or running dispatch",
    options: { reason },
    load: async () => (await import("../handlers/triage/dispatches.js")).cancel,
  }),
  defineCommand({
    usage: "triage classify",
    summary: "Show the default verdict for a reason",
    options: {
      reason: {
        type: "text",
        value: "REASON",
        summary: "the notification's reason",
        required: true,
        suggestions: [...NOTIFICATION_REASONS, ...HEAD_REASONS],
      },
    },
    load: async () => (await import("../handlers/triage/notifications.js")).classifyReason,
  }),
  defineCommand({
    usage: "triage list",
    summary: "List notifications with their verdicts",
    options: {
      verdict: { type: "text", value: "VERDICT", summary: "only this verdict", choices: VERDICTS },
      ...PAGE_OPTIONS,
    },
    load: async () => (await import("../handlers/triage/notifications.js")).list,
  }),
  defineCommand({
    usage: "triage explain <ID>",
    summary: "Show the rule or guard behind a verdict",
    details: "ID is a notification's, or that of the inbox item or dispatch that it made.",
    load: async () => (await import("../handlers/triage/notifications.js")).explain,
  }),
  defineCommand({
    usage: "triage rules",
    summary: "Show the rules, the guards and the allow list",
    load: async () => (await import("../handlers/triage/settings.js")).show,
  }),
  defineCommand({
    usage: "triage rules add <NAME>",
    summary: "Add a rule, or replace the one of that name",
    options: {
      verdict: { type: "text", value: "VERDICT", summary: "what it decides", required: true, choices: VERDICTS },
      role,
      reason: {
        type: "list",
        value: "REASON",
        summary: "only for this reason",
        suggestions: [...NOTIFICATION_REASONS, ...HEAD_REASONS],
      },
      actor: { type: "list", value: "LOGIN", summary: "only for this actor" },
      label: { type: "list", value: "LABEL", summary: "only for threads with this label" },
      kind: { type: "text", value: "KIND", summary: "only for issues, or pull requests", choices: ["issue", "pr"] },
      title: { type: "text", summary: "only for titles that have this" },
      before: { type: "text", value: "RULE", summary: "put it ahead of this rule, and not last" },
      dryRun,
    },
    details: `The first rule that matches decides.

Example:
  muster triage rules add bumps --actor 'dependabot[bot]' --kind pr --verdict ignore --dry-run`,
    load: async () => (await import("../handlers/triage/settings.js")).addRule,
  }),
  defineCommand({
    usage: "triage rules rm <NAME>",
    summary: "Remove a rule",
    options: { dryRun },
    load: async () => (await import("../handlers/triage/settings.js")).removeRule,
  }),
  defineCommand({
    usage: "triage guards",
    summary: "Show or change the guards and the allow list",
    options: {
      on: { type: "list", value: "GUARD", summary: "turn this guard on", suggestions: GUARD_NAMES },
      off: { type: "list", value: "GUARD", summary: "turn this guard off", suggestions: GUARD_NAMES },
      trust: { type: "list", value: "LOGIN", summary: "put LOGIN, or FORGE:LOGIN, on the allow list" },
      distrust: { type: "list", value: "LOGIN", summary: "take it off the allow list" },
      budget: { type: "integer", value: "N", summary: "the maximum dispatches per hour for one thread" },
      dryRun,
    },
    load: async () => (await import("../handlers/triage/settings.js")).guards,
  }),
]);
