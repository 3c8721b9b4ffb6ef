import { CATEGORIES } from "../../domain/issues/vocabulary.js";
import { type Command, defineCommand, inArea } from "../framework/command.js";
import { appendNotes, force, lease, MANY_OPTIONS, reason } from "../options/common.js";
import { CREATE_OPTIONS, UPDATE_OPTIONS } from "../options/issue-fields.js";

export const ISSUE_COMMANDS: readonly Command[] = inArea("Issues", [
  defineCommand({
    usage: "create <TITLE>",
    summary: "Create an issue",
    options: CREATE_OPTIONS,
    details: `A long text of - is read from stdin.

Example:
  muster create "Retry failed payments" -t feature -p 1 -l billing --depends-on shop-12`,
    load: async () => (await import("../handlers/issues/edit.js")).create,
  }),
  defineCommand({
    usage: "plan <FILE>",
    summary: "Create many issues from YAML or JSON, or have a note planned",
    options: {
      note: { type: "flag", summary: "take the file as a note, whatever its name" },
      label: { ...CREATE_OPTIONS.label, summary: "labels for a note's issue" },
    },
    details: `A Markdown note becomes one issue that delivers a plan: a worker's agent proposes its children.

From YAML or JSON, all issues are created or none. parent and depends_on take keys of the plan,
or ids. - reads stdin.

Example:
  issues:
    - { key: epic, title: Checkout, type: epic, priority: 1 }
    - { key: api, title: Add the payment API, parent: epic }
    - { title: Add the payment form, parent: epic, depends_on: [api] }`,
    load: async () => (await import("../handlers/issues/plan.js")).plan,
  }),
  defineCommand({
    usage: "proposal <ID>",
    summary: "Show or edit the plan that an agent has proposed",
    options: {
      format: {
        type: "text",
        value: "FORMAT",
        summary: "text by default",
        choices: ["text", "yaml", "mermaid", "dot"],
      },
      edit: { type: "flag", summary: "change it in $VISUAL or $EDITOR" },
      file: { type: "text", value: "FILE", summary: "replace it with this YAML or JSON (- reads stdin)" },
    },
    details: `None of its issues exists until \`muster approve\`.

Example:
  muster proposal shop-7 --format yaml > plan.yaml
  muster proposal shop-7 --file plan.yaml`,
    load: async () => (await import("../handlers/issues/proposal.js")).proposal,
  }),
  defineCommand({
    usage: "update [ID...]",
    summary: "Change fields of one or more issues",
    options: UPDATE_OPTIONS,
    details: `An empty value clears a field, and a long text of - is read from stdin.

Example:
  muster update shop-12 -p 0 --add-label urgent --append-notes "Seen in production"
  muster update --where label=ui --where status=open --assignee ann --preview`,
    load: async () => (await import("../handlers/issues/edit.js")).update,
  }),
  defineCommand({
    usage: "comment <ID> [TEXT]",
    summary: "Comment on an issue (- reads stdin)",
    options: {
      lease,
      edit: { type: "text", value: "REF", summary: "replace the text of a comment of yours" },
      delete: { type: "text", value: "REF", summary: "delete a comment of yours" },
    },
    details:
      "REF is `last`, or the comment's ref in `muster history ID --json`. The old text stays in the events: `muster redact` removes a secret.",
    load: async () => (await import("../handlers/issues/edit.js")).comment,
  }),
  defineCommand({
    usage: "close [ID...]",
    summary: "Close issues, and show what became ready",
    options: { reason, appendNotes, lease, force, ...MANY_OPTIONS },
    load: async () => (await import("../handlers/issues/lifecycle.js")).close,
  }),
  defineCommand({
    usage: "reopen [ID...]",
    summary: "Open closed issues again",
    options: { reason, ...MANY_OPTIONS },
    load: async () => (await import("../handlers/issues/lifecycle.js")).reopen,
  }),
  defineCommand({
    usage: "delete <ID>",
    summary: "Remove an issue (older refs keep it)",
    options: { reason, lease, force },
    load: async () => (await import("../handlers/issues/lifecycle.js")).remove,
  }),
  defineCommand({
    usage: "subscribe <ID>",
    summary: "Subscribe to an issue",
    load: async () => (await import("../handlers/issues/subscription.js")).setSubscription(true),
  }),
  defineCommand({
    usage: "unsubscribe <ID>",
    summary: "Unsubscribe from an issue",
    load: async () => (await import("../handlers/issues/subscription.js")).setSubscription(false),
  }),
  defineCommand({
    usage: "config show",
    summary: "Show the repository's statuses, types and rules",
    load: async () => (await import("../handlers/issues/config.js")).showConfig,
  }),
  defineCommand({
    usage: "config status <NAME> <CATEGORY>",
    summary: "Add a status as open, in_progress or closed",
    suggestions: CATEGORIES,
    load: async () => (await import("../handlers/issues/config.js")).addStatus,
  }),
  defineCommand({
    usage: "config type <NAME>",
    summary: "Add an issue type",
    load: async () => (await import("../handlers/issues/config.js")).addType,
  }),
  defineCommand({
    usage: "config set <KEY> <VALUE>",
    summary: "Set require_criteria, close_epics or stale_after_days",
    suggestions: ["require_criteria", "close_epics", "stale_after_days"],
    details: `Keys:
  require_criteria  if true, a claim with no id skips issues without acceptance criteria
  close_epics       if true, an epic closes with its last child
  stale_after_days  the age at which a memory is marked stale`,
    load: async () => (await import("../handlers/issues/config.js")).setRule,
  }),
]);
