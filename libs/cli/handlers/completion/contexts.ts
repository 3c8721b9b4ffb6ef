import {
  type Command,
  commandWords,
  flagName,
  GLOBAL_OPTIONS,
  type OptionDefinitions,
} from "../../framework/command.js";

export interface Word {
  readonly word: string;
  readonly summary: string;
}

export interface Flag {
  /** Every spelling of the flag, with its dashes. Completion offers the first. */
  readonly spellings: readonly [string, ...string[]];
  readonly summary: string;
  readonly takesValue: boolean;
  readonly takesFile: boolean;
  readonly values: readonly string[];
}

/** What may be typed after some command words. */
export interface CompletionContext {
  /** Such as `muster dep add`. */
  readonly path: string;
  readonly words: readonly Word[];
  readonly flags: readonly Flag[];
  readonly takesFile: boolean;
}

/** Returns one context for `muster` itself, one for each group of commands, and one for each command. */
export function completionContexts(commands: readonly Command[], typed: readonly string[] = []): CompletionContext[] {
  const below = commands.filter((command) => typed.every((word, index) => commandWords(command)[index] === word));
  const own = below.find((command) => commandWords(command).length === typed.length);
  const next = [...new Set(below.flatMap((command) => commandWords(command)[typed.length] ?? []))];
  const summaryOf = (word: string): string => {
    const named = below.filter((command) => commandWords(command)[typed.length] === word);
    const exact = named.find((command) => commandWords(command).length === typed.length + 1);
    return exact?.summary ?? named.map((command) => commandWords(command).at(-1)).join(", ");
  };
  const place: CompletionContext = {
    path: ["muster", ...typed].join(" "),
    words: [
      ...next.map((word) => ({ word, summary: summaryOf(word) })),
      ...(own?.suggestions ?? []).map((word) => ({ word, summary: "" })),
    ],
    flags: flags({ ...own?.options, ...GLOBAL_OPTIONS, help: { type: "flag", summary: "show help" } }),
    takesFile: own?.usage.includes("FILE") ?? false,
  };
  return [place, ...next.flatMap((word) => completionContexts(below, [...typed, word]))];
}

function flags(options: OptionDefinitions): Flag[] {
  return Object.entries(options).map(([name, { type, summary, value, short, aliases = [], choices, suggestions }]) => ({
    spellings: [`--${flagName(name)}`, ...aliases.map((alias) => `--${alias}`), ...(short ? [`-${short}`] : [])],
    summary,
    takesValue: type !== "flag",
    takesFile: value === "FILE",
    values: choices ?? suggestions ?? [],
  }));
}
