import { type Command, defineCommand, inArea } from "../framework/command.js";
import { pageToken, ref } from "../options/common.js";

export const MEMORY_COMMANDS: readonly Command[] = inArea("Memory", [
  defineCommand({
    usage: "prime [ID]",
    summary: "Print what an agent should read first",
    options: { budget: { type: "integer", value: "TOKENS", summary: "the maximum length (default: 1500)" }, ref },
    load: async () => (await import("../handlers/memory/memories.js")).prime,
  }),
  defineCommand({
    usage: "remember <SLUG> <TEXT>",
    summary: "Leave a note for the next agent (- reads stdin)",
    load: async () => (await import("../handlers/memory/memories.js")).remember,
  }),
  defineCommand({
    usage: "memories",
    summary: "List the notes",
    options: { query: { type: "text", short: "q", summary: "only those whose slug or text has this" }, pageToken, ref },
    load: async () => (await import("../handlers/memory/memories.js")).listMemories,
  }),
  defineCommand({
    usage: "forget <SLUG>",
    summary: "Remove a note",
    load: async () => (await import("../handlers/memory/memories.js")).forget,
  }),
]);
