import { existsSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import { quote, Refusal } from "../../contracts/refusal.js";
import type { ApiSettings, RunnerSettings } from "../../domain/settings/runner-settings.js";

export type ProgramSettings = Exclude<RunnerSettings, ApiSettings>;

export function runsProgram(runner: RunnerSettings): runner is ProgramSettings {
  return runner.kind !== "anthropic" && runner.kind !== "openai";
}

/**
 * Returns a runner's command with absolute paths for the words that name files in the checkout at `root`, so that no
 * branch can replace the runner's script. Throws if the program is not found.
 */
export function locateCommand(
  name: string,
  runner: ProgramSettings,
  root: string,
  { PATH = "" }: NodeJS.ProcessEnv,
): string[] {
  const command = runner.command?.map((word) => inCheckout(word, root)) ?? [runner.kind];
  const [program = ""] = command;
  const folders = program.includes("/") ? [""] : PATH.split(delimiter);
  if (folders.some((folder) => existsSync(resolve(root, folder, program)))) return command;
  const message = `The runner ${quote(name)} needs ${quote(program)}, which is not found: install it, or give its path as the runner's command in muster.yaml.`;
  throw new Refusal("invalid_argument", message);
}

function inCheckout(word: string, root: string): string {
  const mayBePath = /[./]/.test(word) && !/^\.\/?$/.test(word);
  return mayBePath && existsSync(resolve(root, word)) ? resolve(root, word) : word;
}
