import { type Command, commandWords } from "../../../libs/cli/framework/command.js";
import { runCommand } from "../../../libs/cli/framework/run-command.js";

/** Commands that the build bundles into one precompiled file for `launcher.ts`. */
export interface CommandSet {
  readonly commands: readonly Command[];
  /** A command line that starts with one of these words is run by this set, so the set needs all such commands. */
  readonly firstWords: readonly string[];
  /** Returns the exit code. */
  run(argv: readonly string[]): Promise<number>;
}

export function commandSet(commands: readonly Command[]): CommandSet {
  return {
    commands,
    firstWords: [...new Set(commands.flatMap((command) => commandWords(command).slice(0, 1)))],
    run: (argv) => runCommand(argv, commands),
  };
}
