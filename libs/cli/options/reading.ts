import { CATEGORIES } from "../../domain/issues/vocabulary.js";
import type { OptionDefinitions } from "../framework/command.js";
import { FILTER_OPTIONS, limit, PAGE_OPTIONS, ref } from "./common.js";

export const SEARCH_OPTIONS = {
  status: {
    type: "text",
    short: "s",
    value: "CATEGORY",
    summary: "open, in_progress or closed",
    suggestions: CATEGORIES,
  },
  ...FILTER_OPTIONS,
  ready: { type: "flag", summary: "only issues that can be started" },
  ...PAGE_OPTIONS,
  ref,
} as const satisfies OptionDefinitions;

export const EVENT_OPTIONS = {
  follow: { type: "flag", short: "f", summary: "keep printing events as they happen" },
  all: { type: "flag", summary: "from every repository that you can see" },
  service: {
    type: "list",
    value: "NAME",
    summary: "only this service's events (repeatable)",
    suggestions: ["tracker-projection", "capture", "review-gate", "triage", "sources", "gateway"],
  },
  cursor: { type: "text", value: "CURSOR", summary: "start after this cursor, or now", suggestions: ["now"] },
  limit: { ...limit, summary: "how many in one page" },
} as const satisfies OptionDefinitions;
