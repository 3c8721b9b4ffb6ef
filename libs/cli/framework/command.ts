import type { Invocation } from "./invocation.js";
import type { Report } from "./report.js";

/** The headings of `muster --help`, in order. */
export const AREAS = [
  "Capture",
  "Work",
  "Issues",
  "Reading",
  "Memory",
  "Files",
  "Review",
  "Triage",
  "Sources",
  "Access",
  "Stack",
  "Other",
] as const;

export interface OptionDefinition {
  /** A `list` option can be repeated, and defaults to `[]`. */
  readonly type: "flag" | "text" | "integer" | "list";
  readonly summary: string;
  /** The value's placeholder in help, such as `N`. */
  readonly value?: string;
  /** One letter, without the dash. */
  readonly short?: string;
  /** Other long names, without the dashes. */
  readonly aliases?: readonly string[];
  readonly required?: true;
  /** The only values allowed. Any other is a usage error. */
  readonly choices?: readonly string[];
  /** Values for shell completion, for an option that the server validates. */
  readonly suggestions?: readonly string[];
}

/** Options by their name in camel case: `pageToken` is `--page-token`. */
export type OptionDefinitions = Readonly<Record<string, OptionDefinition>>;

interface ValueByType {
  flag: boolean;
  text: string | undefined;
  integer: number | undefined;
  list: string[];
}

export type OptionValues<Options extends OptionDefinitions> = {
  readonly [Name in keyof Options]: ValueByType[Options[Name]["type"]];
};

/** Runs a command. A handler that writes its own output, such as a stream, returns nothing. */
export type Handler<Options> = (invocation: Invocation<Options>) => Promise<Report | undefined> | Promise<void>;

export interface Command<Options extends OptionDefinitions = OptionDefinitions, Values = never> {
  /** The command's words, then its arguments: `dep add <ISSUE> <BLOCKER>`, `claim [ID]`. */
  readonly usage: string;
  readonly summary: string;
  /** The heading in `muster --help`. `inArea` sets it for a whole list of commands. */
  readonly area?: (typeof AREAS)[number];
  readonly options?: Options;
  /** Values to complete the arguments with. */
  readonly suggestions?: readonly string[];
  /** Shown below the options in the command's own help. */
  readonly details?: string;
  /** Imports the handler on demand, so that a command loads only its own code. */
  readonly load: () => Promise<Handler<Values>>;
}

/**
 * Defines a command, and type-checks that its options are the ones that its handler takes.
 *
 * @example
 * defineCommand({
 *   usage: "up",
 *   summary: "Start the local stack",
 *   options: { detach: { type: "flag", short: "d", summary: "run in the background" } },
 *   load: async () => (await import("./up.js")).up, // (invocation: Invocation<{ detach: boolean }>) => …
 * });
 */
export function defineCommand<const Options extends OptionDefinitions = Record<never, never>>(
  command: Command<Options, NoInfer<OptionValues<Options>>>,
): Command {
  return command;
}

/** Lists these commands under one heading of `muster --help`, except those that name their own. */
export function inArea(area: Command["area"], commands: readonly Command[]): Command[] {
  return commands.map((command) => ({ area, ...command }));
}

/** The options that every command takes, before or after its name. */
export const GLOBAL_OPTIONS = {
  repo: { type: "text", value: "OWNER/NAME", summary: "the repository (else MUSTER_REPO, muster.yaml, git remote)" },
  json: { type: "flag", summary: "print one JSON value" },
} as const satisfies OptionDefinitions;

/** The words that name a command: `["dep", "add"]`. */
export function commandWords({ usage }: Command): string[] {
  return usage.split(" ").filter((word) => /^[a-z]/.test(word));
}

/** The long flag of an option, without the dashes. */
export function flagName(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}
