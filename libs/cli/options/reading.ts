import { CATEGORIES, LIST_ORDERS } from "../../domain/issues/vocabulary.js";
import type { OptionDefinitions } from "../framework/command.js";
import { FILTER_OPTIONS, limit, PAGE_OPTIONS, ref } from "./common.js";

const STATE_FILTER_OPTIONS = {
  status: {
    type: "list",
    short: "s",
    value: "STATUSES",
    summary: "open, in_progress, closed, or a status such as blocked (repeatable, or a,b)",
    suggestions: CATEGORIES,
  },
  ...FILTER_OPTIONS,
  ready: { type: "flag", summary: "only issues that can be started" },
} as const satisfies OptionDefinitions;

export const LIST_FILTER_OPTIONS = {
  query: { type: "text", short: "q", summary: "only those whose id or title has this" },
  ...STATE_FILTER_OPTIONS,
} as const satisfies OptionDefinitions;

export const LIST_OPTIONS = {
  ...LIST_FILTER_OPTIONS,
  order: {
    type: "text",
    value: "ORDER",
    aliases: ["sort"],
    summary: "lane (the default), priority, updated, newest or oldest",
    suggestions: LIST_ORDERS,
  },
  ...PAGE_OPTIONS,
  ref,
} as const satisfies OptionDefinitions;

export const SEARCH_OPTIONS = { ...STATE_FILTER_OPTIONS, ...PAGE_OPTIONS, ref } as const satisfies OptionDefinitions;

export const EVENT_OPTIONS = {
  follow: { type: "flag", short: "f", summary: "keep printing events as they happen" },
  all: { type: "flag", summary: "from every repository that you can see" },
  service: {
    type: "list",
    value: "NAME",
    summary: "only this service's events (repeatable)",
    suggestions: ["tracker-projection", "capture", "review-gate", "triage", "sources", "merge-queue", "gateway"],
  },
  cursor: { type: "text", value: "CURSOR", summary: "start after this cursor, or now", suggestions: ["now"] },
  limit: { ...limit, summary: "how many in one page" },
} as const satisfies OptionDefinitions;
