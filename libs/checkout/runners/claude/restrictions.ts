import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import * as z from "zod";
import { restrictedFlagWarning } from "../events.js";
import { readJson } from "../json.js";
import { mergeSettings, pick, type Settings } from "../program-settings.js";
import type { ActiveTurn } from "../turn.js";

/** The settings that choose a model and sign in to its provider. Hooks, plugins and permissions are left out. */
const MODEL_SETTINGS = [
  ...["env", "apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh", "otelHeadersHelper"],
  ...["forceLoginMethod", "forceLoginOrgUUID", "model", "fallbackModel", "availableModels", "modelOverrides"],
  ...["effortLevel", "alwaysThinkingEnabled", "language", "cleanupPeriodDays"],
];

/** Claude Code refuses to start if one of these flags is combined with `--restricted`. */
const BYPASS_FLAG = /^--(allow-)?dangerously-skip-permissions$/;

type RestrictedCommand = Readonly<{ command: string[]; settings: Settings }>;

/**
 * Returns the command and the settings for any role but an implementer on a trusted branch. `--restricted` keeps the
 * file tools inside the folder and ignores every settings file, so the settings that are still needed are copied.
 */
export function restrictCommand(command: string[], { env, emit }: ActiveTurn): RestrictedCommand {
  for (const flag of command.filter((word) => BYPASS_FLAG.test(word))) emit(restrictedFlagWarning(flag));
  const userFile = join(env.CLAUDE_CONFIG_DIR || join(env.HOME || homedir(), ".claude"), "settings.json");
  const given = parseArgs({ args: command, options: { settings: { type: "string" } }, strict: false });
  const all = mergeSettings(readSettings(userFile), readSettings(String(given.values.settings ?? "")));
  return {
    command: [...command.filter((word) => !BYPASS_FLAG.test(word)), "--restricted", "--disable-slash-commands"],
    settings: { ...pick(all, MODEL_SETTINGS), permissions: pick(all.permissions, ["deny"]) },
  };
}

/** Reads settings from a path or from JSON text. Like Claude Code, it ignores invalid JSON. */
function readSettings(source: string): Settings | undefined {
  return readJson(existsSync(source) ? readFileSync(source, "utf8") : source, z.looseObject({}));
}
