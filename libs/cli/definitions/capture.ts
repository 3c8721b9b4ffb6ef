import { type Command, defineCommand, inArea } from "../framework/command.js";
import { limit } from "../options/common.js";
import { deliver } from "../options/issue-fields.js";

export const CAPTURE_COMMANDS: readonly Command[] = inArea("Capture", [
  defineCommand({
    usage: "capture <TEXT>",
    summary: "Create an issue from a sentence, unless it exists",
    options: {
      currentBehavior: { type: "text", summary: "what happens today" },
      criterion: { type: "list", summary: "an acceptance criterion (repeatable)" },
      deliver,
      separate: { type: "flag", summary: "create an issue, even if an open one has the same first sentence" },
      preview: { type: "flag", summary: "show what would happen, and store nothing" },
    },
    details: `The first sentence becomes the title. If an open issue has the same one, you get that issue,
and the rest of your text becomes a comment on it. - reads stdin.

Example:
  muster capture "Search is slow on mobile." --criterion "Results show within a second"`,
    load: async () => (await import("../handlers/capture/capture.js")).capture,
  }),
  defineCommand({
    usage: "similar <TEXT>",
    summary: "Find likely duplicates of a text",
    options: { limit },
    load: async () => (await import("../handlers/capture/capture.js")).similar,
  }),
]);
