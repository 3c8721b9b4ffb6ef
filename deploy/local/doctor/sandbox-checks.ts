import { openRepository } from "../../../libs/checkout/git/repository.js";
import { NO_SANDBOX_WARNING, Sandboxes } from "../../../libs/checkout/sandbox/sandboxes.js";
import type { Invocation } from "../../../libs/cli/framework/invocation.js";
import { findCheckoutRoot, readCheckoutSettings } from "../../../libs/client/checkout.js";
import type { SandboxSettings } from "../../../libs/domain/settings/sandbox-settings.js";
import { obtainSandboxTools, SANDBOX_PROGRAMS } from "../programs/sandbox-tools.js";
import { type Check, type CheckResult, check } from "./check.js";
import { checkProgram } from "./machine-checks.js";

/** Checks `worker.sandbox`, in a checkout that is set up for a worker. */
export async function checkSandbox({ cwd, env }: Invocation): Promise<Check[]> {
  const root = findCheckoutRoot(cwd);
  // The runners' check reports a muster.yaml that cannot be read.
  const { worker, runners } = (root && (await readCheckoutSettings(root).catch(() => undefined))) || {};
  if (!root || !worker || !runners) return [];
  const { sandbox } = worker;
  if (sandbox === undefined) return [{ name: "sandbox", status: "warn", message: NO_SANDBOX_WARNING }];
  return [await check("sandbox", () => (sandbox ? trySandbox(sandbox, root, env) : "off, as muster.yaml says"))];
}

async function trySandbox(
  settings: SandboxSettings,
  root: string,
  env: NodeJS.ProcessEnv,
): Promise<string | CheckResult> {
  for (const program of SANDBOX_PROGRAMS) {
    const found = await checkProgram(program, { env }, "muster worker");
    if (typeof found !== "string") return found;
  }
  const tools = await obtainSandboxTools({ env, onProgress: () => {} });
  const sandboxes = new Sandboxes({ settings, tools, env, checkout: await openRepository(root, env) });
  const warnings = await sandboxes.verify();
  return warnings.length > 0 ? { status: "warn", message: warnings.join(" ") } : sandboxes.describe();
}
