import { Command as Commander, CommanderError, InvalidArgumentError, Option } from "commander";
import { VERSION } from "../../contracts/version.js";
import {
  type Command,
  commandWords,
  flagName,
  GLOBAL_OPTIONS,
  type OptionDefinition,
  type OptionDefinitions,
} from "./command.js";
import { overview } from "./overview.js";
import { UsageError } from "./usage-error.js";

type CommandLine =
  | Readonly<{
      kind: "run";
      command: Command;
      args: string[];
      options: Record<string, unknown>;
      json: boolean;
      repoFlag: string | undefined;
    }>
  | Readonly<{ kind: "help" | "version"; text: string }>;

/** Matches text that starts with a dash but is not an option, such as `--force is ignored` or `- first`. */
const DASHED_TEXT = /^(?:-[^a-zA-Z-]|--[^=\s]*\s|---)/;

/** This prefix hides such a dash from commander. A real argument can never contain NUL. */
const MASK = "\0";
const unmask = (text: string): string => text.replaceAll(MASK, "");

/** Parses the arguments after `muster`. It prints nothing, and throws a `UsageError` if they are invalid. */
export function parseCommandLine(argv: readonly string[], commands: readonly Command[]): CommandLine {
  let chosen: CommandLine | undefined;
  let printed = "";
  const program = new Commander("muster")
    .enablePositionalOptions()
    .version(VERSION)
    .helpCommand(true)
    .configureOutput({ writeOut: (text) => (printed += text), writeErr: () => {}, getOutHasColors: () => false });
  program.helpInformation = () => overview(commands);
  prepare(program);

  // Building commands is slow, so only the mentioned ones are built. With no match, all are, for "did you mean".
  const mentioned = commands.filter((command) => argv.includes(commandWords(command)[0] ?? ""));
  for (const command of mentioned.length > 0 ? mentioned : commands) {
    const words = commandWords(command);
    const node = words.reduce(child, program).description(command.summary);
    for (const argument of command.usage.split(" ").slice(words.length)) node.argument(argument);
    addOptions(node, command.options ?? {}, "Options:");
    if (command.details) node.addHelpText("after", `\n${command.details}`);
    node.action(() => {
      const { repo, json } = node.optsWithGlobals();
      const args = node.processedArgs
        .flat()
        .filter((value) => value !== undefined)
        .map(unmask);
      const options = optionValues(node, command);
      chosen = { kind: "run", command, args, options, json: Boolean(json), repoFlag: repo };
    });
  }
  addGlobalOptions(program, argv);

  try {
    const masked = argv.map((word) => (DASHED_TEXT.test(word) ? `${MASK}${word}` : word));
    program.parse(masked, { from: "user" });
  } catch (error) {
    if (error instanceof CommanderError) {
      return { kind: error.code === "commander.version" ? "version" : "help", text: printed || overview(commands) };
    }
    throw error;
  }
  return chosen ?? { kind: "help", text: overview(commands) };
}

function child(parent: Commander, word: string): Commander {
  return parent.commands.find((node) => node.name() === word) ?? prepare(parent.command(word));
}

/** Turns commander's errors for `node` into one sentence that points to the right help. */
function prepare(node: Commander): Commander {
  const path = (at: Commander): string => (at.parent ? `${path(at.parent)} ${at.name()}` : at.name());
  return node.exitOverride((error) => {
    const asksForOverview = error.code === "commander.help" && !node.parent && node.args.length === 0;
    if (error.exitCode === 0 || asksForOverview) throw error;
    const problem = describeError(node, error);
    const sentence = `${problem.charAt(0).toUpperCase()}${problem.slice(1).replace(/\.$/, "")}`;
    throw new UsageError(`${sentence}. See \`${path(node)} --help\`.`);
  });
}

function describeError(node: Commander, { code, message }: CommanderError): string {
  if (code === "commander.help") {
    if (!node.parent) return "there is no such command";
    return `this takes one of the commands ${node.commands.map((sub) => sub.name()).join(", ")}`;
  }
  if (code === "commander.excessArguments")
    return "there are too many arguments: put a text of several words in quotes";
  return unmask(message)
    .replace(/^error: /, "")
    .replace(/\n/g, " ");
}

function addGlobalOptions(node: Commander, argv: readonly string[]): void {
  addOptions(node, GLOBAL_OPTIONS, "Global options:");
  for (const sub of node.commands) if (argv.includes(sub.name())) addGlobalOptions(sub, argv);
}

function addOptions(node: Commander, options: OptionDefinitions, heading: string): void {
  for (const [name, definition] of Object.entries(options)) {
    const { short, summary, aliases = [], required = false } = definition;
    const also = aliases.length > 0 ? ` (also ${aliases.map((alias) => `--${alias}`).join(", ")})` : "";
    const flags = `${short ? `-${short}, ` : ""}--${flagName(name)}`;
    node.addOption(option(flags, definition, `${summary}${also}`).makeOptionMandatory(required).helpGroup(heading));
    for (const alias of aliases) {
      const hidden = option(`--${alias}`, definition, summary).hideHelp();
      hidden.attributeName = () => name;
      node.addOption(hidden);
    }
  }
}

function option(flags: string, { type, value = "TEXT", choices }: OptionDefinition, summary: string): Option {
  if (type === "flag") return new Option(flags, summary);
  const valued = new Option(`${flags} <${value}>`, summary);
  if (type === "list") return valued.argParser((item, earlier: string[] = []) => [...earlier, unmask(item)]);
  if (choices) return valued.choices(choices);
  return valued.argParser((text, earlier: string | number | undefined) => {
    const given = type === "integer" ? wholeNumber(unmask(text)) : unmask(text);
    // Letting the last value win would silently drop a filter or a text.
    if (earlier !== undefined && earlier !== given) throw new InvalidArgumentError("Give this option only once.");
    return given;
  });
}

function wholeNumber(text: string): number {
  if (!/^-?\d+$/.test(text.trim())) throw new InvalidArgumentError("Give a whole number.");
  if (Math.abs(Number(text)) >= 2 ** 31) throw new InvalidArgumentError("Give a smaller number.");
  return Number(text);
}

function optionValues(node: Commander, { options = {} }: Command): Record<string, unknown> {
  const unset = { flag: false, list: [], text: undefined, integer: undefined };
  const values = Object.entries(options).map(([name, { type }]) => [name, node.getOptionValue(name) ?? unset[type]]);
  return Object.fromEntries(values);
}
