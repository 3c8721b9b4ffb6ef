import { type Command, defineCommand, inArea } from "../framework/command.js";
import { limit, PAGE_OPTIONS, ref } from "../options/common.js";
import { EVENT_OPTIONS, LIST_OPTIONS, SEARCH_OPTIONS } from "../options/reading.js";

export const READING_COMMANDS: readonly Command[] = inArea("Reading", [
  defineCommand({
    usage: "list",
    summary: "List issues",
    options: LIST_OPTIONS,
    details:
      "Example:\n  muster list -l ui,api -p 0,1 -s blocked,deferred --unassigned --updated-since 7d --order updated",
    load: async () => (await import("../handlers/reading/listings.js")).list,
  }),
  defineCommand({
    usage: "show <ID>",
    summary: "Show an issue with its edges, comments and history",
    options: { ref },
    load: async () => (await import("../handlers/reading/show.js")).show,
  }),
  defineCommand({
    usage: "search <TEXT>",
    summary: "Search titles, texts and comments",
    options: SEARCH_OPTIONS,
    load: async () => (await import("../handlers/reading/listings.js")).search,
  }),
  defineCommand({
    usage: "why <ID>",
    summary: "Say why an issue is or is not ready",
    options: { ref },
    load: async () => (await import("../handlers/reading/why.js")).why,
  }),
  defineCommand({
    usage: "graph [ID]",
    summary: "Draw the dependency graph",
    options: {
      format: {
        type: "text",
        value: "FORMAT",
        summary: "the output format (default: text)",
        choices: ["text", "mermaid", "dot"],
      },
      limit,
      ref,
    },
    details:
      "Without an id it draws all unfinished work.\n\nExample:\n  muster graph --format dot | dot -Tsvg > graph.svg",
    load: async () => (await import("../handlers/reading/graph.js")).graph,
  }),
  defineCommand({
    usage: "milestones",
    summary: "Show the progress of each milestone",
    options: { ref },
    load: async () => (await import("../handlers/reading/milestones.js")).milestones,
  }),
  defineCommand({
    usage: "history <ID>",
    summary: "Page back through an issue's history",
    options: { ...PAGE_OPTIONS, ref },
    load: async () => (await import("../handlers/reading/past.js")).history,
  }),
  defineCommand({
    usage: "changes <REF>",
    summary: "List what happened since a position, time or tag",
    options: { ...PAGE_OPTIONS, ref: { ...ref, summary: "stop at this position, time or tag" } },
    load: async () => (await import("../handlers/reading/past.js")).changes,
  }),
  defineCommand({
    usage: "tag <NAME>",
    summary: "Name the current position, for use as a ref",
    options: { ref: { ...ref, summary: "name this position, time or tag instead" } },
    load: async () => (await import("../handlers/reading/past.js")).tag,
  }),
  defineCommand({
    usage: "tags",
    summary: "List tags",
    options: PAGE_OPTIONS,
    load: async () => (await import("../handlers/reading/past.js")).tags,
  }),
  defineCommand({
    usage: "events",
    summary: "Print the event log, or follow it",
    options: EVENT_OPTIONS,
    details: "With --follow --json, each line is one event.\n\nExample:\n  muster events --follow --cursor now",
    load: async () => (await import("../handlers/reading/events.js")).events,
  }),
]);
