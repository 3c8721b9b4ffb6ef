import { readFileSync } from "node:fs";
import { decodeText } from "../../libs/common/files/text-decoder.js";
import { loadSettings } from "../../libs/server/runtime/settings.js";

const NAMED_VARIABLE = /_env["']?\s*:\s*["']?([A-Z_][A-Z0-9_]*)/g;

/**
 * Returns the names of the variables that hold a local stack's secrets, so that a worker can hide them from agents. The
 * file is searched instead of parsed, so that an invalid file or a newer version's key cannot let a secret through.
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
