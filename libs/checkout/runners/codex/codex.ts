import * as z from "zod";
import type { CodexSettings } from "../../../domain/settings/runner-settings.js";
import { restrictedFlagWarning } from "../events.js";
import { byLine } from "../program.js";
import { mergeSettings } from "../program-settings.js";
import { type ActiveTurn, type McpAccess, type Reply, trustsFolder } from "../turn.js";
import { type AppServer, withAppServer } from "./app-server.js";
import { type CodexCommand, NO_SANDBOX, readCommand } from "./command-line.js";
import { readLogLine, withLogging } from "./log.js";
import { MCP_SERVER, Notifications } from "./notifications.js";
import { callReadingTool, readingTools } from "./reading-tools.js";
import { modelsWithoutTools, restrictedConfig } from "./restrictions.js";

const threadSchema = z.object({ thread: z.object({ id: z.string() }), model: z.string().catch("") });
const turnSchema = z.object({ turn: z.object({ id: z.string() }) });

/**
 * Runs a turn through Codex's app server. `codex exec` would not do: it prints nothing while an answer streams, reports
 * no usage for a failed turn, and expands each `$name` in a prompt to a skill.
 */
export async function askCodex(settings: CodexSettings, turn: ActiveTurn, scratch: string): Promise<Reply> {
  turn.allowSilence();
  const given = await readCommand(settings.command ?? ["codex"], turn.env);
  for (const flag of given.unreadFlags) {
    const text = `If ${flag} is meant for Codex, it has no effect: Muster reads Codex's flags only after a word named codex.`;
    turn.emit({ type: "warning", text });
  }
  const catalog = turn.task === "judge" && (await modelsWithoutTools(given.command, turn, scratch));
  const catalogFlag = catalog ? ["-c", `model_catalog_json=${JSON.stringify(catalog)}`] : [];
  const config = { ...given.config, ...(catalog && { model_catalog_json: catalog }) };
  const notifications = new Notifications(turn);
  const options = {
    ...turn,
    // Codex loads the settings of its starting folder before they can be turned off, so it starts elsewhere.
    cwd: trustsFolder(turn) ? turn.cwd : scratch,
    env: withLogging(turn.env),
    onStderr: byLine((line) => {
      const event = readLogLine(line);
      if (event) turn.emit(event);
    }),
    onNotification: (method: string, params: unknown) => notifications.read(method, params),
    onRequest: (method: string, params: unknown) =>
      method === "item/tool/call" ? callReadingTool(params, turn) : undefined,
  };
  return withAppServer([...given.command, ...catalogFlag], options, async (server) => {
    const { thread, model } = await openThread(server, settings, { ...given, config }, turn);
    notifications.threadId = thread.id;
    await startTurn(server, thread.id, turn);
    const text = await Promise.race([notifications.answer, server.ended]);
    // A subagent that is still running a tool reports the tokens of its last request only when it is interrupted.
    for (const [threadId, turnId] of notifications.runningTurns)
      await server.request("turn/interrupt", { threadId, turnId }, z.unknown()).catch(() => {});
    return { text, session: thread.id, model };
  });
}

async function openThread(
  server: AppServer,
  { model, network }: CodexSettings,
  { config, sandbox, writableFolders }: CodexCommand,
  turn: ActiveTurn,
): Promise<z.output<typeof threadSchema>> {
  const isTrusted = trustsFolder(turn);
  const thread = {
    model,
    // Codex saves a writable `cwd` as trusted unless the configuration marks it untrusted, as the restrictions do.
    ...(!isTrusted && { cwd: turn.cwd }),
    sandbox: chooseSandbox(sandbox, turn),
    approvalPolicy: "never",
    developerInstructions: turn.system,
    config: mergeSettings(
      config,
      isTrusted && network !== undefined && { sandbox_workspace_write: { network_access: network } },
      !isTrusted && (await restrictedConfig(server, turn.cwd, config)),
      writableFolders.length > 0 && { sandbox_workspace_write: { writable_roots: writableFolders } },
      turn.tools && { mcp_servers: { [MCP_SERVER]: mcpServer(turn.tools) } },
      { tools: { experimental_request_user_input: { enabled: false } } },
    ),
  };
  if (turn.session)
    return server.request("thread/resume", { ...thread, threadId: turn.session, excludeTurns: true }, threadSchema);
  const dynamicTools = isTrusted || turn.task === "judge" ? [] : readingTools();
  return server.request("thread/start", { ...thread, ...environmentsFor(turn), dynamicTools }, threadSchema);
}

function chooseSandbox(wanted: string | undefined, turn: ActiveTurn): string {
  const isDenied = wanted === NO_SANDBOX && !trustsFolder(turn);
  if (isDenied) turn.emit(restrictedFlagWarning("The flag that turns off Codex's sandbox"));
  if (turn.task !== "implement") return "read-only";
  // Muster's sandbox confines Codex already. Codex's own would also forbid the hosts and the folders that it allows.
  if (turn.sandbox && trustsFolder(turn) && wanted !== "read-only") return NO_SANDBOX;
  return wanted === undefined || isDenied ? "workspace-write" : wanted;
}

async function startTurn(server: AppServer, threadId: string, turn: ActiveTurn): Promise<void> {
  // Codex expands `$skill` in a turn's input, but not in a message that is added to the history.
  const message = { type: "message", role: "user", content: [{ type: "input_text", text: turn.prompt }] };
  await server.request("thread/inject_items", { threadId, items: [message] }, z.unknown());
  turn.signal.throwIfAborted();
  const started = await server.request("turn/start", { threadId, input: [], ...environmentsFor(turn) }, turnSchema);
  turn.emit({ type: "session", session: threadId });
  turn.allowSilence();
  const interrupt = { threadId, turnId: started.turn.id };
  turn.signal.addEventListener("abort", () => server.request("turn/interrupt", interrupt, z.unknown()).catch(() => {}));
}

/** An empty list of environments leaves Codex with no access to the machine's files or programs. */
function environmentsFor({ task }: ActiveTurn): object {
  return task === "implement" ? {} : { environments: [] };
}

function mcpServer({ url, actor }: McpAccess): object {
  return {
    url,
    enabled: true,
    bearer_token_env_var: "MUSTER_TOKEN",
    http_headers: { "muster-actor": encodeURIComponent(actor) },
    default_tools_approval_mode: "approve",
  };
}
