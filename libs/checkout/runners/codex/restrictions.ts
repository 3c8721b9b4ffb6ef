import { writeFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { readJson } from "../json.js";
import { runProgram } from "../program.js";
import type { Settings } from "../program-settings.js";
import type { ActiveTurn } from "../turn.js";
import type { AppServer } from "./app-server.js";

const FEATURES_OFF = [
  ...["shell_tool", "unified_exec", "view_image", "multi_agent", "multi_agent_v2", "goals", "sleep_tool"],
  ...["apps", "plugins", "hooks", "memories", "image_generation", "tool_suggest", "browser_use", "computer_use"],
];

const configSchema = z.object({ config: z.object({ mcp_servers: z.record(z.string(), z.unknown()).catch({}) }) });

const catalogSchema = z.object({ models: z.array(z.looseObject({})).min(1) });

/** Turns off the shell, the web, subagents, the user's hooks and MCP servers, and all instructions from the folder. */
export async function restrictedConfig(server: AppServer, cwd: string, given: Settings): Promise<Settings> {
  const { config } = await server.request("config/read", {}, configSchema);
  const servers = Object.keys({ ...config.mcp_servers, ...(given.mcp_servers as object | undefined) });
  return {
    features: Object.fromEntries(FEATURES_OFF.map((name) => [name, false])),
    mcp_servers: Object.fromEntries(servers.map((name) => [name, { enabled: false }])),
    agents: { enabled: false },
    skills: { include_instructions: false },
    tools: { update_plan: { enabled: false } },
    sandbox_workspace_write: { writable_roots: [], exclude_tmpdir_env_var: true, exclude_slash_tmp: true },
    notify: [],
    web_search: "disabled",
    project_doc_max_bytes: 0,
    // A worktree would inherit the trust that the user has given to their checkout.
    projects: { [cwd]: { trust_level: "untrusted" } },
  };
}

/**
 * Codex's model catalog gives each model some tools that no setting removes. This writes a copy of the catalog without
 * those tools, and returns its path, or undefined if Codex does not print the catalog.
 */
export async function modelsWithoutTools(
  command: readonly string[],
  turn: ActiveTurn,
  folder: string,
): Promise<string | undefined> {
  const catalog = readJson((await runProgram([...command, "debug", "models"], "", turn)).stdout, catalogSchema);
  if (!catalog) return undefined;
  const plain = { tool_mode: "direct", experimental_supported_tools: [], apply_patch_tool_type: null };
  const models = catalog.models.map((model) => ({ ...model, ...plain, supports_search_tool: false }));
  const file = join(folder, "models.json");
  writeFileSync(file, JSON.stringify({ models }));
  return file;
}
