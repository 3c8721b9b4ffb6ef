import { type Command, defineCommand } from "../framework/command.js";

const area = "Sources";

export const SOURCE_COMMANDS: readonly Command[] = [
  defineCommand({
    usage: "source list",
    summary: "Show each outside source, its last success and what is wrong with it",
    area,
    details: "It shows the sources of every repository that you can see, unless --repo names one.",
    load: async () => (await import("../handlers/sources/sources.js")).listSources,
  }),
  defineCommand({
    usage: "source sync [NAME]",
    summary: "Sync one source now, or all of them",
    area,
    options: { incremental: { type: "flag", summary: "read only what has changed, which may miss deletions" } },
    details:
      "It exits with 1 if a source cannot be synced. An item that fails is reported, and does not stop the others.",
    load: async () => (await import("../handlers/sources/sources.js")).syncSources,
  }),
  defineCommand({
    usage: "source forget <NAME>",
    summary: "Delete the issues of a source that is no longer configured",
    area,
    load: async () => (await import("../handlers/sources/sources.js")).forgetSource,
  }),
];
