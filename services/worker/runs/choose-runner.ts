import { locateCommand, runsProgram } from "../../../libs/checkout/runners/locate.js";
import { quote, Refusal } from "../../../libs/contracts/refusal.js";
import type { RunnerSettings } from "../../../libs/domain/settings/runner-settings.js";
import type { WorkerSettings } from "../../../libs/domain/settings/worker-settings.js";

/** Returns the implementer's runner, with a command that works in any worktree of the checkout at `root`. */
export function chooseRunner(
  runners: Readonly<Record<string, RunnerSettings>>,
  { runner: name, timeout }: WorkerSettings,
  root: string,
  env: NodeJS.ProcessEnv,
): RunnerSettings {
  const runner = Object.hasOwn(runners, name) ? runners[name] : undefined;
  if (!runner) {
    const advice = `add it under runners, like \`${name}: { kind: claude }\`, or name another as worker.runner`;
    throw new Refusal("invalid_argument", `muster.yaml has no runner ${quote(name)}: ${advice}.`);
  }
  if (!runsProgram(runner)) {
    const advice = "name a claude, codex, gemini, acp or command runner as worker.runner in muster.yaml";
    throw new Refusal("invalid_argument", `The runner ${quote(name)} cannot edit files: ${advice}.`);
  }
  return { ...runner, timeout, command: locateCommand(name, runner, root, env) };
}
