import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { AgentSettings } from "../../../domain/settings/runner-settings.js";
import { checkStopReason, promptAgent } from "../acp/prompt.js";
import { TurnError } from "../errors.js";
import { missingToolsWarning, restrictedFlagWarning } from "../events.js";
import { flag } from "../program.js";
import { type ActiveTurn, type Reply, trustsFolder } from "../turn.js";
import { toolPolicy, untrustedEnvironment, writeRestrictedHome } from "./restrictions.js";
import { Telemetry } from "./telemetry.js";

/**
 * Runs a turn with Gemini CLI over ACP. Its headless mode would not do: that mode rewrites each `@word` in a prompt
 * that matches a file, and takes MCP servers only from the user's or the folder's settings.
 */
export async function askGemini(settings: AgentSettings, turn: ActiveTurn, scratch: string): Promise<Reply> {
  const { command = ["gemini"], model } = settings;
  const { args, ...setUp } = trustsFolder(turn) ? unrestricted(turn) : await restricted(turn, scratch);
  // Gemini CLI refuses `--yolo` beside `--approval-mode`, and a trusted implementer gets that mode anyway.
  if (!trustsFolder(turn) && command.includes("--yolo")) turn.emit(restrictedFlagWarning("--yolo"));
  const started = [...command.filter((word) => word !== "--yolo"), "--acp", ...args, ...flag("-m", model)];
  const telemetry = new Telemetry(join(scratch, "telemetry.json"), turn);
  const { session, response, updates } = await promptAgent(
    started,
    { ...turn, ...setUp, env: { ...setUp.env, ...telemetry.env } },
    { permits: () => trustsFolder(turn), onSession: (id) => turn.emit({ type: "session", session: id }) },
  )
    .finally(() => telemetry.close())
    .catch((error: unknown) => {
      throw (error instanceof TurnError && telemetry.error) || error;
    });
  if (setUp.tools && telemetry.tools && !telemetry.tools.includes("mcp_muster_"))
    turn.emit(missingToolsWarning("Gemini CLI could not connect, or its settings forbid them."));
  checkStopReason(response);
  // Gemini CLI ends the turn as usual after an answer that was blocked, cut off or empty.
  if (telemetry.incomplete) throw telemetry.incomplete;
  return { text: updates.answer, session, model: telemetry.model };
}

type SetUp = Pick<ActiveTurn, "env" | "system" | "tools"> & { readonly args: readonly string[] };

/** Replacing Gemini CLI's system prompt would drop its tool instructions, so ours precedes the first prompt. */
function unrestricted({ env, system, tools }: ActiveTurn): SetUp {
  const args = ["--approval-mode", "yolo", "--allowed-mcp-server-names", "muster"];
  return { args, system, tools, env: { ...env, GEMINI_CLI_TRUST_WORKSPACE: "true" } };
}

async function restricted({ task, system, env: given, sandbox }: ActiveTurn, folder: string): Promise<SetUp> {
  await writeRestrictedHome(given, folder, sandbox);
  const env = { ...untrustedEnvironment(given, sandbox), GEMINI_CLI_HOME: folder };
  const [policyFile, systemFile] = [join(folder, "policy.toml"), join(folder, "system.md")];
  writeFileSync(policyFile, toolPolicy(task));
  const args = ["--approval-mode", "default", "--policy", policyFile, "--extensions", "none"];
  if (task === "implement") return { args, system, tools: undefined, env };
  writeFileSync(systemFile, system);
  return { args, system: "", tools: undefined, env: { ...env, GEMINI_SYSTEM_MD: systemFile } };
}
