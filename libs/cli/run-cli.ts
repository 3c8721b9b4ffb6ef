import { completionCommand } from "./definitions/completion.js";
import { COMMANDS } from "./definitions/index.js";
import type { Command } from "./framework/command.js";
import { runCommand } from "./framework/run-command.js";

/**
 * Runs any of the client's commands, or of those that the caller adds.
 *
 * @example
 * process.exitCode = await runCli(process.argv.slice(2), stackCommands);
 */
export function runCli(argv: readonly string[], extraCommands: readonly Command[] = []): Promise<number> {
  const commands: Command[] = [...COMMANDS, ...extraCommands, completionCommand(() => commands)];
  return runCommand(argv, commands);
}
