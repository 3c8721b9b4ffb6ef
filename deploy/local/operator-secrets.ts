import { readFileSync } from "node:fs";
import { decodeText } from "../../libs/common/files/text-decoder.js";
import { loadSettings } from "../../libs/server/runtime/settings.js";

const NAMED_VARIABLE = /_env["']?\s*:\s*["']?([A-Z_][A-Z0-9_]*)/g;

/**
 * The variables from which a stack on this machine takes its secrets. The file is searched and not parsed, so that a
 * fault in it, or a newer version's key, lets none of them through to an agent.
 */
export function operatorSecretNames({ MUSTER_HOME, MUSTER_CONFIG, HOME, XDG_DATA_HOME }: NodeJS.ProcessEnv): string[] {
  const { configFile } = loadSettings({ MUSTER_HOME, MUSTER_CONFIG, HOME, XDG_DATA_HOME });
  try {
    return [...decodeText(readFileSync(configFile)).matchAll(NAMED_VARIABLE)].map(([, name = ""]) => name);
  } catch {
    // The stack runs elsewhere, or as another user.
    return [];
  }
}
