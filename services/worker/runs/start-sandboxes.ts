import { NO_SANDBOX_WARNING, Sandboxes, type SandboxesOptions } from "../../../libs/checkout/sandbox/sandboxes.js";
import type { Terminal } from "../../../libs/cli/terminal/terminal.js";
import type { WorkerSettings } from "../../../libs/domain/settings/worker-settings.js";

export interface SandboxSetUp extends Pick<SandboxesOptions, "env" | "checkout" | "musterUrl"> {
  readonly terminal: Pick<Terminal, "warn">;
  /** Finds or downloads the programs that a sandbox needs. It is called only if one is asked for. */
  obtainSandboxTools(): Promise<SandboxesOptions["tools"]>;
}

/** Returns undefined if `worker.sandbox` is off, and throws if it is on and does not work on this machine. */
export async function startSandboxes(
  settings: WorkerSettings["sandbox"],
  { terminal, obtainSandboxTools, env, checkout, musterUrl }: SandboxSetUp,
): Promise<Sandboxes | undefined> {
  if (settings === undefined) terminal.warn(NO_SANDBOX_WARNING);
  if (!settings) return undefined;
  const sandboxes = new Sandboxes({ settings, tools: await obtainSandboxTools(), env, checkout, musterUrl });
  for (const warning of await sandboxes.verify()) terminal.warn(warning);
  await sandboxes.removeUnusedHomes();
  return sandboxes;
}
