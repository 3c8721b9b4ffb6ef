import { type Command, commandWords } from "../../../libs/cli/framework/command.js";
import { runCommand } from "../../../libs/cli/framework/run-command.js";

/** Commands that the build makes one precompiled file of, for `launcher.ts`. */
export interface CommandSet {
  readonly commands: readonly Command[];
  /** A line that starts with one of these goes to this set, so it must hold every command that starts so. */
  readonly firstWords: readonly string[];
  /** Gives the exit code. */
  run(argv: readonly string[]): Promise<number>;
}

export function commandSet(commands: readonly Command[]): CommandSet {
  return {
    commands,
    firstWords: [...new Set(commands.flatMap((command) => commandWords(command).slice(0, 1)))],
    run: (argv) => runCommand(argv, commands),
  };
}
