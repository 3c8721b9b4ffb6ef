import { type Command, defineCommand } from "../framework/command.js";
import { limit } from "../options/common.js";

const area = "Capture";

export const CAPTURE_COMMANDS: readonly Command[] = [
  defineCommand({
    usage: "capture <TEXT>",
    summary: "Turn a sentence into one issue, once",
    area,
    options: {
      currentBehavior: { type: "text", summary: "what happens today" },
      criterion: { type: "list", summary: "what must hold when it is done (repeatable)" },
      preview: { type: "flag", summary: "show what would happen, and store nothing" },
    },
    details: `The first sentence becomes the title. If an open issue says the same, you join that one. - reads stdin.

Example:
  muster capture "Search is slow on mobile." --criterion "Results show within a second"`,
    load: async () => (await import("../handlers/capture/capture.js")).capture,
  }),
  defineCommand({
    usage: "similar <TEXT>",
    summary: "Find likely duplicates of a text",
    area,
    options: { limit },
    load: async () => (await import("../handlers/capture/capture.js")).similar,
  }),
];
