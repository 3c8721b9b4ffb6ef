import { type Command, defineCommand, inArea } from "../framework/command.js";

export const SOURCE_COMMANDS: readonly Command[] = inArea("Sources", [
  defineCommand({
    usage: "source list",
    summary: "Show each outside source, its last success and what is wrong with it",
    details: "It shows the sources of every repository that you can see, unless --repo names one.",
    load: async () => (await import("../handlers/sources/sources.js")).listSources,
  }),
  defineCommand({
    usage: "source sync [NAME]",
    summary: "Sync one source now, or all of them",
    options: { incremental: { type: "flag", summary: "read only what has changed, which may miss deletions" } },
    details:
      "It exits with 1 if a source cannot be synced. An item that fails is reported, and does not stop the others.",
    load: async () => (await import("../handlers/sources/sources.js")).syncSources,
  }),
  defineCommand({
    usage: "source forget <NAME>",
    summary: "Delete the issues of a source that is no longer configured",
    load: async () => (await import("../handlers/sources/sources.js")).forgetSource,
  }),
]);
