import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { parseEnv } from "node:util";
import type { Sandbox } from "../../sandbox/sandbox.js";
import { pick } from "../program-settings.js";
import type { Turn } from "../turn.js";

const READING_TOOLS = ["read_file", "list_directory", "glob", "grep_search"];
const TOOLS_BY_TASK: Readonly<Record<Turn["task"], readonly string[]>> = {
  judge: [],
  review: READING_TOOLS,
  implement: [...READING_TOOLS, "write_file", "replace"],
};

/** Gemini CLI reads these variables from even an untrusted folder's `.env`, unless they are already set. */
const SIGN_IN_VARIABLES = ["GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION"];

/** The settings for the sign-in, the model and privacy. Others could add folders or run commands, so they are left out. */
const MODEL_SETTINGS = ["security", "model", "modelConfigs", "general", "privacy", "advanced", "billing", "admin"];
const NO_IGNORE_FILES = { fileFiltering: { respectGitIgnore: false, respectGeminiIgnore: false } };

/** Returns a policy that denies all unlisted tools. A deny list would miss new tools that switch modes. */
export function toolPolicy(task: Turn["task"]): string {
  const allowed = TOOLS_BY_TASK[task];
  const rule = (tools: unknown, decision: string, priority: number): string =>
    `[[rule]]\ntoolName = ${JSON.stringify(tools)}\ndecision = "${decision}"\npriority = ${priority}\n`;
  return rule("*", "deny", 998) + (allowed.length > 0 ? rule(allowed, "allow", 999) : "");
}

/**
 * In an untrusted folder, Gemini CLI loads no GEMINI.md, skill, hook, setting or MCP server. It then also skips the
 * user's own `.gemini/.env`, where many users keep their key, so that file is read here.
 */
export function untrustedEnvironment(env: NodeJS.ProcessEnv, sandbox?: Sandbox): NodeJS.ProcessEnv {
  const file = [join(homeOf(env), ".gemini/.env"), join(homeOf(env), ".env")].find(existsSync);
  const variables = Object.entries(file ? parseEnv(readFileSync(file, "utf8")) : {});
  return {
    ...Object.fromEntries(SIGN_IN_VARIABLES.map((name) => [name, ""])),
    // `~/.env` may hold any of the user's secrets, which must stay out of a sandbox.
    ...Object.fromEntries(variables.filter(([name]) => !sandbox || /^(GEMINI|GOOGLE)_/.test(name))),
    ...env,
    GEMINI_CLI_TRUST_WORKSPACE: "false",
  };
}

/**
 * Makes `folder` a GEMINI_CLI_HOME with only some of the user's settings, because no flag can override a setting. It
 * links to the user's other files, so the sign-in works and conversations can be resumed. In a sandbox, those are
 * the files of the private home.
 */
export async function writeRestrictedHome(env: NodeJS.ProcessEnv, folder: string, sandbox?: Sandbox): Promise<void> {
  const [own, copy] = [join(homeOf(env), ".gemini"), join(folder, ".gemini")];
  const source = sandbox ? dirname(sandbox.homeFolder(".gemini/tmp")) : own;
  for (const path of [join(source, "tmp"), copy]) mkdirSync(path, { recursive: true });
  // Gemini CLI locks and rewrites projects.json, and rebuilds it from the files in tmp.
  for (const name of readdirSync(source).filter((entry) => !/^(settings\.json|projects\.json|policies)/.test(entry)))
    symlinkSync(join(source, name), join(copy, name));
  const { parse } = await import("jsonc-parser");
  const file = join(own, "settings.json");
  const settings = pick(existsSync(file) ? parse(readFileSync(file, "utf8")) : {}, MODEL_SETTINGS);
  writeFileSync(join(copy, "settings.json"), JSON.stringify({ ...settings, context: NO_IGNORE_FILES }));
}

function homeOf(env: NodeJS.ProcessEnv): string {
  return resolve(env.GEMINI_CLI_HOME || env.HOME || homedir());
}
