import { stripVTControlCharacters } from "node:util";
import * as z from "zod";
import { readJson } from "../json.js";
import type { ProgramOptions } from "../program.js";
import { runSubcommand } from "./export.js";

/** The providers that are known to need a key. Others may sign in another way, or may be a local server. */
const KEY_VARIABLES: Readonly<Record<string, string>> = {
  anthropic: "ANTHROPIC_API_KEY",
  openai: "OPENAI_API_KEY",
  google: "GOOGLE_GENERATIVE_AI_API_KEY",
  openrouter: "OPENROUTER_API_KEY",
};

const configSchema = z.object({
  model: z.string().optional(),
  provider: z.record(z.string(), z.object({ options: z.looseObject({}).optional() })).optional(),
});

/**
 * Returns what keeps opencode from using the model that the runner or opencode's settings name. opencode starts a
 * session without a key, and may then fall back to another provider's model, which is given as `sessionModel`.
 */
export async function inspectOpencode(
  command: readonly string[],
  runnerModel: string | undefined,
  sessionModel: string,
  options: ProgramOptions,
): Promise<string[]> {
  const config = readJson(await runSubcommand(command, ["debug", "config"], options), configSchema);
  const model = runnerModel ?? config?.model ?? sessionModel;
  const [provider = ""] = model.split("/");
  const variable = Object.hasOwn(KEY_VARIABLES, provider) && KEY_VARIABLES[provider];
  const { apiKey, authToken, headers } = config?.provider?.[provider]?.options ?? {};
  if (variable && !options.env[variable] && !apiKey && !authToken && !headers) {
    const signIns = stripVTControlCharacters(await runSubcommand(command, ["auth", "list"], options));
    if (!new RegExp(`^\\W+${provider} `, "im").test(signIns))
      return [`Its provider ${provider} has no key: set ${variable}, or run "opencode auth login".`];
  }
  const isReplaced = sessionModel !== "" && sessionModel !== model;
  return isReplaced ? [`It would use ${sessionModel} in place of ${model}: check its sign-in and its model.`] : [];
}
