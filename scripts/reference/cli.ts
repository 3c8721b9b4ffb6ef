import { STACK_COMMANDS } from "../../deploy/local/definitions.js";
import { completionCommand } from "../../libs/cli/definitions/completion.js";
import { COMMANDS } from "../../libs/cli/definitions/index.js";
import {
  AREAS,
  type Command,
  commandWords,
  flagName,
  GLOBAL_OPTIONS,
  type OptionDefinitions,
} from "../../libs/cli/framework/command.js";
import { anchor, code, page, prose, table } from "./markdown.js";

export const ALL_COMMANDS: readonly Command[] = [...COMMANDS, ...STACK_COMMANDS, completionCommand(() => ALL_COMMANDS)];

export function cliReference(): string {
  const areas = AREAS.map((area) => ({ area, commands: ALL_COMMANDS.filter((command) => command.area === area) }));
  return page("Commands", "the commands' definitions", [
    "[Command line](../cli.md) explains how a command finds its server, what it prints, and how values are written.",
    table(
      ["Area", "Commands"],
      areas.map(({ area, commands }) => [
        area,
        commands.map((command) => `[${commandWords(command).join(" ")}](#${fragment(command)})`).join(", "),
      ]),
    ),
    "Every command takes these options, before or after its name:",
    optionTable(GLOBAL_OPTIONS),
    ...areas.flatMap(({ area, commands }) => [`## ${area}`, ...commands.flatMap(describeCommand)]),
  ]);
}

function title(command: Command): string {
  return `muster ${commandWords(command).join(" ")}`;
}

function fragment(command: Command): string {
  return anchor(title(command));
}

function describeCommand(command: Command): string[] {
  const { usage, summary, options = {}, details = "" } = command;
  return [
    `### ${title(command)}`,
    `${code(`muster ${usage.replace(/[<>]/g, "")}`)}: ${prose(summary)}.`,
    optionTable(options),
    // Indented lines in help are examples or lists, so they become code blocks.
    details
      .replace(/(?:^ {2}.*(?:\n|$))+|^.+/gm, (part) =>
        part.startsWith("  ") ? `\n\`\`\`text\n${part.replace(/^ {2}/gm, "").trimEnd()}\n\`\`\`\n` : prose(part),
      )
      .replace(/^- /gm, "`-` ")
      .trim(),
  ];
}

function optionTable(options: OptionDefinitions): string {
  const rows = Object.entries(options).map(([name, option]) => {
    const { type, short, value = "TEXT", aliases = [], choices, required, summary } = option;
    const flag = `${short ? `-${short}, ` : ""}--${flagName(name)}${type === "flag" ? "" : ` ${value}`}`;
    const notes = [
      summary,
      choices && `one of ${choices.map(code).join(", ")}`,
      required && "required",
      aliases.length > 0 && `also ${aliases.map((alias) => code(`--${alias}`)).join(", ")}`,
    ];
    return [code(flag), notes.filter(Boolean).join("; ")];
  });
  return table(["Option", "Meaning"], rows);
}
