import { CATEGORIES, WORK_TYPES } from "../../../domain/issues/beads-words.js";
import { type Command, defineCommand, type OptionDefinitions } from "../../command.js";
import { appendNotes, force, lease, PRIORITIES, reason } from "../options.js";

const area = "Issues";
const STATUSES = ["open", "in_progress", "in_review", "blocked", "deferred", "closed"];

/** Named as `bd` names them. */
export const FIELD_OPTIONS = {
  type: {
    type: "text",
    short: "t",
    value: "TYPE",
    summary: "task, bug, feature, epic and so on",
    suggestions: WORK_TYPES,
  },
  priority: { type: "text", short: "p", value: "0-4", summary: "0 is the highest", suggestions: PRIORITIES },
  status: { type: "text", short: "s", value: "STATUS", summary: "such as open or in_review", suggestions: STATUSES },
  assignee: { type: "text", short: "a", value: "NAME", summary: "who works on it" },
  owner: { type: "text", value: "NAME", summary: "who answers for it" },
  parent: { type: "text", value: "ID", summary: "the epic or issue that it is part of" },
  description: { type: "text", short: "d", aliases: ["body"], summary: "what and why" },
  descriptionFile: { type: "text", value: "FILE", aliases: ["body-file"], summary: "read the description from a file" },
  design: { type: "text", summary: "how" },
  designFile: { type: "text", value: "FILE", summary: "read the design from a file" },
  acceptance: { type: "text", aliases: ["acceptance-criteria"], summary: "what must hold when it is done" },
  acceptanceFile: { type: "text", value: "FILE", summary: "read the acceptance criteria from a file" },
  notes: { type: "text", summary: "working notes" },
  notesFile: { type: "text", value: "FILE", summary: "read the notes from a file" },
  estimate: { type: "text", short: "e", value: "MINUTES", summary: "how long it may take" },
  externalRef: { type: "text", summary: "its name elsewhere, such as gh-9" },
  specId: { type: "text", summary: "the specification that it follows" },
  defer: { type: "text", value: "WHEN", summary: "not ready until a time, a date or +2h" },
  metadata: { type: "text", value: "JSON", summary: "any JSON value, or @FILE" },
} as const satisfies OptionDefinitions;

export const CREATE_OPTIONS = {
  ...FIELD_OPTIONS,
  label: { type: "list", short: "l", value: "LABELS", aliases: ["labels"], summary: "labels (repeatable, or a,b)" },
  dependsOn: { type: "list", value: "IDS", summary: "its blockers (repeatable, or a,b)" },
  discoveredFrom: { type: "text", value: "ID", summary: "the issue whose work brought it to light" },
} as const satisfies OptionDefinitions;

export const UPDATE_OPTIONS = {
  title: { type: "text", summary: "a new title" },
  ...FIELD_OPTIONS,
  appendNotes,
  addLabel: { type: "list", value: "LABELS", summary: "add labels (repeatable, or a,b)" },
  removeLabel: { type: "list", value: "LABELS", summary: "remove labels" },
  setLabels: { type: "list", value: "LABELS", summary: "replace all labels" },
  comment: { type: "text", summary: "add a comment with the change" },
  ifVersion: {
    type: "integer",
    value: "N",
    aliases: ["version", "expect-version"],
    summary: "refuse if the issue is no longer at this version",
  },
  lease,
  force,
} as const satisfies OptionDefinitions;

export const ISSUE_COMMANDS: readonly Command[] = [
  defineCommand({
    usage: "create <TITLE>",
    summary: "Create an issue",
    area,
    options: CREATE_OPTIONS,
    details: `A long text of - is read from stdin.

Example:
  muster create "Retry failed payments" -t feature -p 1 -l billing --depends-on shop-12`,
    load: async () => (await import("./edit.js")).create,
  }),
  defineCommand({
    usage: "plan <FILE>",
    summary: "Create many issues from YAML or JSON, all or none",
    area,
    details: `- reads stdin. parent and depends_on take keys of the plan, or ids.

Example:
  issues:
    - { key: epic, title: Checkout, type: epic, priority: 1 }
    - { key: api, title: Add the payment API, parent: epic }
    - { title: Add the payment form, parent: epic, depends_on: [api] }`,
    load: async () => (await import("./plan.js")).plan,
  }),
  defineCommand({
    usage: "update <ID>",
    summary: "Change some of an issue's fields",
    area,
    options: UPDATE_OPTIONS,
    details: `An empty value clears a field, and a long text of - is read from stdin.

Example:
  muster update shop-12 -p 0 --add-label urgent --append-notes "Seen in production"`,
    load: async () => (await import("./edit.js")).update,
  }),
  defineCommand({
    usage: "comment <ID> <TEXT>",
    summary: "Comment on an issue (- reads stdin)",
    area,
    options: { lease },
    load: async () => (await import("./edit.js")).comment,
  }),
  defineCommand({
    usage: "close <ID>",
    summary: "Close an issue, and show what became ready",
    area,
    options: { reason, appendNotes, lease, force },
    load: async () => (await import("./lifecycle.js")).close,
  }),
  defineCommand({
    usage: "reopen <ID>",
    summary: "Open a closed issue again",
    area,
    options: { reason },
    load: async () => (await import("./lifecycle.js")).reopen,
  }),
  defineCommand({
    usage: "delete <ID>",
    summary: "Remove an issue (older refs keep it)",
    area,
    options: { reason, lease, force },
    load: async () => (await import("./lifecycle.js")).remove,
  }),
  defineCommand({
    usage: "subscribe <ID>",
    summary: "Subscribe to an issue",
    area,
    load: async () => (await import("./subscription.js")).setSubscription(true),
  }),
  defineCommand({
    usage: "unsubscribe <ID>",
    summary: "Unsubscribe from an issue",
    area,
    load: async () => (await import("./subscription.js")).setSubscription(false),
  }),
  defineCommand({
    usage: "config show",
    summary: "Show the repository's statuses, types and rules",
    area,
    load: async () => (await import("./config.js")).showConfig,
  }),
  defineCommand({
    usage: "config status <NAME> <CATEGORY>",
    summary: "Add a status as open, in_progress or closed",
    area,
    suggestions: CATEGORIES,
    load: async () => (await import("./config.js")).addStatus,
  }),
  defineCommand({
    usage: "config type <NAME>",
    summary: "Add an issue type",
    area,
    load: async () => (await import("./config.js")).addType,
  }),
  defineCommand({
    usage: "config set <KEY> <VALUE>",
    summary: "Set require_criteria or stale_after_days",
    area,
    suggestions: ["require_criteria", "stale_after_days"],
    details: `Keys:
  require_criteria  true keeps a claim with no id from issues that lack acceptance criteria
  stale_after_days  the age at which a memory is marked stale`,
    load: async () => (await import("./config.js")).setRule,
  }),
];
