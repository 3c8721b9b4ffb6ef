import * as z from "zod";
import type { ProgramOptions } from "../program.js";
import { type AppServer, withAppServer } from "./app-server.js";
import { NO_SANDBOX, readCommand } from "./command-line.js";

const accountSchema = z.object({ account: z.unknown().optional(), requiresOpenaiAuth: z.boolean() });
const configSchema = z.object({
  config: z.object({
    model_provider: z.string().catch(""),
    model_providers: z.record(z.string(), z.object({ env_key: z.string().catch("") })).catch({}),
  }),
});
const execSchema = z.object({ exitCode: z.number(), stderr: z.string() });

/** Checks Codex's sign-in, its provider's key and its sandbox, and returns a sentence for each problem. */
export async function inspectCodex(given: readonly string[], options: ProgramOptions): Promise<string[]> {
  const { command, config: own, sandbox } = await readCommand(given, options.env);
  return withAppServer(command, options, async (server) => {
    const { account, requiresOpenaiAuth } = await server.request("account/read", {}, accountSchema);
    const { config } = await server.request("config/read", {}, configSchema);
    const keyName = config.model_providers[config.model_provider]?.env_key;
    // The app server reports only on its default provider, which a profile or `--oss` may replace.
    const usesOwnProvider = (own.model_provider ?? config.model_provider) !== config.model_provider;
    const sandboxFailure = sandbox === NO_SANDBOX ? "" : await trySandbox(server);
    const missing: string[] = [];
    if (!usesOwnProvider && requiresOpenaiAuth && !account)
      missing.push('It is not signed in: set CODEX_API_KEY, or run "codex login".');
    if (!usesOwnProvider && keyName && !options.env[keyName])
      missing.push(`Its provider ${config.model_provider} has no key: set ${keyName}.`);
    const advice = "install bubblewrap, and allow user namespaces";
    if (sandboxFailure) missing.push(`Its sandbox cannot run a command (${sandboxFailure}): ${advice}.`);
    return missing;
  });
}

/** Returns why the sandbox does not work, or an empty string if it works. */
async function trySandbox(server: AppServer): Promise<string> {
  try {
    const request = { command: ["true"], sandboxPolicy: { type: "readOnly" } };
    const { exitCode, stderr } = await server.request("command/exec", request, execSchema);
    return exitCode === 0 ? "" : stderr.trim() || `exit code ${exitCode}`;
  } catch (error) {
    return (error as Error).message;
  }
}
