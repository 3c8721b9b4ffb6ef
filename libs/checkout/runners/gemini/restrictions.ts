import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { parseEnv } from "node:util";
import type { Turn } from "../runner.js";

const READING_TOOLS = ["read_file", "list_directory", "glob", "grep_search"];
const TOOLS_BY_TASK: Readonly<Record<Turn["task"], readonly string[]>> = {
  judge: [],
  review: READING_TOOLS,
  implement: [...READING_TOOLS, "write_file", "replace"],
};

/** Gemini CLI takes these from a folder's `.env` even when it does not trust the folder, unless they are set already. */
const SIGN_IN_VARIABLES = ["GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION"];

/** A policy that denies every tool that is not listed. Denying by name would miss the next way into another mode. */
export function toolPolicy(task: Turn["task"]): string {
  const allowed = TOOLS_BY_TASK[task];
  const rule = (tools: unknown, decision: string, priority: number): string =>
    `[[rule]]\ntoolName = ${JSON.stringify(tools)}\ndecision = "${decision}"\npriority = ${priority}\n`;
  return rule("*", "deny", 998) + (allowed.length > 0 ? rule(allowed, "allow", 999) : "");
}

/**
 * In a folder that it does not trust, Gemini CLI loads no GEMINI.md, skill, hook, setting or MCP server. It then also
 * skips the user's own `.gemini/.env`, where many keep their key, so that file is read here.
 */
export function untrustingEnvironment(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const home = env.GEMINI_CLI_HOME || env.HOME || homedir();
  const file = [join(home, ".gemini/.env"), join(home, ".env")].find(existsSync);
  return {
    ...Object.fromEntries(SIGN_IN_VARIABLES.map((name) => [name, ""])),
    ...(file && parseEnv(readFileSync(file, "utf8"))),
    ...env,
    GEMINI_CLI_TRUST_WORKSPACE: "false",
  };
}
