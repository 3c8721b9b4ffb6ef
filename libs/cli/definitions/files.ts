import { type Command, defineCommand, inArea } from "../framework/command.js";
import { ref } from "../options/common.js";

export const FILE_COMMANDS: readonly Command[] = inArea("Files", [
  defineCommand({
    usage: "import <FILE>",
    summary: "Merge issues from beads or task files, all or none",
    options: {
      dryRun: { type: "flag", summary: "show what would happen, and store nothing" },
      overwrite: { type: "flag", summary: "resolve every conflict in the file's favour" },
    },
    details: `FILE is a beads JSONL file, a .beads folder, a Backlog.md folder, Task Master's tasks.json,
spec-kit's tasks.md, or a checkout that has one of them. - reads JSONL from stdin.`,
    load: async () => (await import("../handlers/files/import.js")).importIssues,
  }),
  defineCommand({
    usage: "export",
    summary: "Write every issue and memory as beads JSONL",
    options: {
      output: { type: "text", short: "o", value: "FILE", summary: "replace this file, instead of printing" },
      watch: { type: "flag", summary: "write the file again after each change" },
      forBd: { type: "flag", summary: "adapt the file to `bd import`, and print the bd commands that it needs" },
      ref,
    },
    details: "Example:\n  muster export -o .beads/issues.jsonl --watch",
    load: async () => (await import("../handlers/files/export.js")).exportIssues,
  }),
]);
