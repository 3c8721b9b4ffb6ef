import { type Command, defineCommand } from "../framework/command.js";
import { pageToken, ref } from "../options/common.js";

const area = "Memory";

export const MEMORY_COMMANDS: readonly Command[] = [
  defineCommand({
    usage: "prime [ID]",
    summary: "Print what an agent should read first",
    area,
    options: { budget: { type: "integer", value: "TOKENS", summary: "the maximum length (default: 1500)" }, ref },
    load: async () => (await import("../handlers/memory/memories.js")).prime,
  }),
  defineCommand({
    usage: "remember <SLUG> <TEXT>",
    summary: "Leave a note for the next agent (- reads stdin)",
    area,
    load: async () => (await import("../handlers/memory/memories.js")).remember,
  }),
  defineCommand({
    usage: "memories",
    summary: "List the notes",
    area,
    options: { query: { type: "text", short: "q", summary: "only those whose slug or text has this" }, pageToken, ref },
    load: async () => (await import("../handlers/memory/memories.js")).listMemories,
  }),
  defineCommand({
    usage: "forget <SLUG>",
    summary: "Remove a note",
    area,
    load: async () => (await import("../handlers/memory/memories.js")).forget,
  }),
];
