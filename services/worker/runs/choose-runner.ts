import { locateCommand, runsProgram } from "../../../libs/checkout/runners/locate.js";
import { quote, Refusal } from "../../../libs/contracts/refusal.js";
import type { RunnerSettings } from "../../../libs/domain/settings/runner-settings.js";
import type { WorkerSettings } from "../../../libs/domain/settings/worker-settings.js";

/** Returns the implementers' runners by name, with commands that work in any worktree of the checkout at `root`. */
export function chooseRunners(
  runners: Readonly<Record<string, RunnerSettings>>,
  { runner, routes, timeout, max_attempts }: WorkerSettings,
  root: string,
  env: NodeJS.ProcessEnv,
): Map<string, RunnerSettings> {
  const choose = (name: string, place: string): [string, RunnerSettings] => {
    const found = Object.hasOwn(runners, name) ? runners[name] : undefined;
    if (!found) {
      const advice = `add it under runners, like \`${name}: { kind: claude }\`, or name another ${place}`;
      throw new Refusal("invalid_argument", `muster.yaml has no runner ${quote(name)}: ${advice}.`);
    }
    if (!runsProgram(found)) {
      const advice = `name a claude, codex, gemini, acp or command runner ${place} in muster.yaml`;
      throw new Refusal("invalid_argument", `The runner ${quote(name)} cannot edit files: ${advice}.`);
    }
    return [name, { ...found, timeout, command: locateCommand(name, found, root, env) }];
  };
  const unreached = routes.find((route) => route.runner.length > max_attempts)?.runner[max_attempts];
  if (unreached !== undefined) {
    const message = `A route never reaches its runner ${quote(unreached)}, because worker.max_attempts is ${max_attempts}: raise that, or shorten the route.`;
    throw new Refusal("invalid_argument", message);
  }
  const routed = routes.flatMap((route) => route.runner.map((name) => choose(name, "under worker.routes")));
  return new Map([choose(runner, "as worker.runner"), ...routed]);
}
