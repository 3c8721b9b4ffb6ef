import { ANTHROPIC } from "../../../libs/checkout/runners/api/anthropic.js";
import { readKey } from "../../../libs/checkout/runners/api/api-call.js";
import { OPENAI } from "../../../libs/checkout/runners/api/openai.js";
import { type Inspection, inspectAgent } from "../../../libs/checkout/runners/inspect.js";
import { locateCommand, runsProgram } from "../../../libs/checkout/runners/locate.js";
import type { Invocation } from "../../../libs/cli/framework/invocation.js";
import { findCheckoutRoot, readCheckoutSettings } from "../../../libs/client/checkout.js";
import { scratchFolder } from "../../../libs/common/files/scratch-folder.js";
import { maskSecrets } from "../../../libs/common/text/secrets.js";
import type { RunnerSettings } from "../../../libs/domain/settings/runner-settings.js";
import { type Check, type CheckResult, check } from "./check.js";

const START_TIMEOUT_MS = 90_000;

/** Checks each runner in the checkout's muster.yaml. */
export async function checkRunners({ cwd, env }: Invocation): Promise<Check[]> {
  const root = findCheckoutRoot(cwd);
  if (!root) return [];
  let runners: Readonly<Record<string, RunnerSettings>>;
  try {
    ({ runners = {} } = await readCheckoutSettings(root));
  } catch (error) {
    return [{ name: "runners", status: "fail", message: (error as Error).message }];
  }
  const checks = Object.entries(runners).map(([name, runner]) =>
    check(`runner ${name}`, () => checkRunner(name, runner, root, env)),
  );
  return (await Promise.all(checks)).map((one) => ({ ...one, message: maskSecrets(one.message, env) }));
}

async function checkRunner(
  name: string,
  runner: RunnerSettings,
  root: string,
  env: NodeJS.ProcessEnv,
): Promise<string | CheckResult> {
  if (!runsProgram(runner)) {
    const provider = runner.kind === "openai" ? OPENAI : ANTHROPIC;
    const key = readKey(provider, runner, env);
    return `${runner.model} at ${runner.base_url ?? provider.baseUrl}, with ${key ? "a" : "no"} key. It was not called.`;
  }
  const command = locateCommand(name, runner, root, env);
  if (runner.kind === "command")
    return `${command[0]} was found. It was not started, since it can only be run on a real task.`;
  const [scratch, signal] = [scratchFolder(), AbortSignal.timeout(START_TIMEOUT_MS)];
  try {
    const options = { cwd: scratch.path, env: { ...env, MUSTER_TOKEN: undefined }, signal };
    return describe(await inspectAgent(runner, command, options));
  } catch (error) {
    const cause = signal.aborted
      ? `no answer in ${START_TIMEOUT_MS / 1000} s`
      : (error as Error).message.replace(/\s+/g, " ");
    return { status: "fail", message: `${command.join(" ")} does not start (${cause}): run it by hand to see why.` };
  } finally {
    await scratch.remove();
  }
}

function describe({ title, version, tested, missing }: Inspection): CheckResult {
  const isTested = version === tested?.version;
  const support = isTested
    ? "a tested version."
    : tested
      ? `which is not tested. "npm install -g ${tested.package}@${tested.version}" installs the one that is.`
      : "which is not tested with Muster.";
  const status = missing.length > 0 ? "fail" : isTested ? "ok" : "warn";
  return { status, message: [`${title} ${version || "of an unknown version"}, ${support}`, ...missing].join(" ") };
}
