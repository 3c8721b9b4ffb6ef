import { DELIVERABLES, WORK_TYPES } from "../../domain/issues/vocabulary.js";
import type { OptionDefinitions } from "../framework/command.js";
import { appendNotes, force, lease, MANY_OPTIONS, PRIORITIES } from "./common.js";

const STATUSES = ["open", "in_progress", "in_review", "blocked", "deferred", "closed"];

export const deliver = {
  type: "text",
  value: "WHAT",
  summary: "what a worker delivers: change (the default), plan or report",
  suggestions: DELIVERABLES,
} as const;

/** The options for an issue's fields. Those that `bd` has too have the same names. */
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
  owner: { type: "text", value: "NAME", summary: "who is responsible for it" },
  parent: { type: "text", value: "ID", summary: "the epic or issue that it is part of" },
  description: { type: "text", short: "d", aliases: ["body"], summary: "what and why" },
  descriptionFile: { type: "text", value: "FILE", aliases: ["body-file"], summary: "read the description from a file" },
  design: { type: "text", summary: "the design notes" },
  designFile: { type: "text", value: "FILE", summary: "read the design from a file" },
  acceptance: { type: "text", aliases: ["acceptance-criteria"], summary: "the acceptance criteria" },
  acceptanceFile: { type: "text", value: "FILE", summary: "read the acceptance criteria from a file" },
  notes: { type: "text", summary: "working notes" },
  notesFile: { type: "text", value: "FILE", summary: "read the notes from a file" },
  estimate: { type: "text", short: "e", value: "MINUTES", summary: "how long it may take" },
  externalRef: { type: "text", summary: "its name elsewhere, such as gh-9" },
  specId: { type: "text", summary: "the specification that it follows" },
  defer: { type: "text", value: "WHEN", summary: "not ready until a time, a date or +2h" },
  metadata: { type: "text", value: "JSON", summary: "any JSON value, or @FILE" },
  deliver,
} as const satisfies OptionDefinitions;

export const CREATE_OPTIONS = {
  ...FIELD_OPTIONS,
  label: { type: "list", short: "l", value: "LABELS", aliases: ["labels"], summary: "labels (repeatable, or a,b)" },
  dependsOn: { type: "list", value: "IDS", summary: "its blockers (repeatable, or a,b)" },
  discoveredFrom: { type: "text", value: "ID", summary: "the issue during which it was found" },
} as const satisfies OptionDefinitions;

export const UPDATE_OPTIONS = {
  title: { type: "text", summary: "a new title" },
  ...FIELD_OPTIONS,
  report: { type: "text", summary: "the report that the issue delivers" },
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
  ...MANY_OPTIONS,
} as const satisfies OptionDefinitions;
