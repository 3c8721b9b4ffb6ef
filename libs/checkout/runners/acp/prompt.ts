import type * as acp from "@agentclientprotocol/sdk";
import { TurnError } from "../errors.js";
import { missingToolsWarning } from "../events.js";
import { byLine } from "../program.js";
import { type ActiveTurn, type McpAccess, toolHeaders } from "../turn.js";
import { type AcpConnection, type AcpOptions, withAcpAgent } from "./client.js";
import { Updates } from "./updates.js";

export interface PromptOptions extends Pick<AcpOptions, "permits"> {
  onLogLine?(line: string, updates: Updates | undefined): void;
  /** The model to select, which must be one that the session offers. */
  readonly model?: string | undefined;
  /** Called as soon as the session's id is known. */
  onSession(id: string): void;
}

export interface Prompted {
  readonly session: string;
  readonly model: string;
  readonly response: acp.PromptResponse;
  readonly updates: Updates;
}

/** Starts an agent, gives it the turn's prompt in a new or a loaded session, and waits until it stops. */
export function promptAgent(command: readonly string[], turn: ActiveTurn, options: PromptOptions): Promise<Prompted> {
  let updates: Updates | undefined;
  const permits = (call: acp.ToolCallUpdate): boolean => {
    const isPermitted = options.permits?.(call) ?? false;
    // Not every agent reports that a call has started once it is permitted.
    if (isPermitted) updates?.read({ ...call, sessionUpdate: "tool_call_update", status: "in_progress" });
    return isPermitted;
  };
  turn.allowSilence();
  // Loading a session replays its history, so updates are ignored until the prompt is sent.
  const onUpdate = (update: acp.SessionUpdate): void => updates?.read(update);
  const onStderr = byLine((line) => options.onLogLine?.(line, updates));
  return withAcpAgent(command, { ...turn, permits, onUpdate, onStderr }, async (connection) => {
    const { agent, initialized } = connection;
    const takesSystem = Boolean(initialized.agentCapabilities?.sessionCapabilities?.systemPrompt);
    const { sessionId, configOptions } = await openSession(connection, turn, takesSystem);
    options.onSession(sessionId);
    turn.allowSilence();
    const model = await chooseModel(connection, sessionId, configOptions ?? [], options.model);
    turn.signal.throwIfAborted();
    turn.signal.addEventListener("abort", () => agent.notify("session/cancel", { sessionId }).catch(() => {}));

    updates = new Updates(turn);
    const text = takesSystem || turn.session || !turn.system ? turn.prompt : `${turn.system}\n\n${turn.prompt}`;
    const response = await agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text }] });
    turn.allowSilence();
    return { session: sessionId, model, response, updates };
  });
}

/** Throws unless the agent has finished its answer. */
export function checkStopReason({ stopReason }: acp.PromptResponse): void {
  if (stopReason === "end_turn") return;
  throw new TurnError(`it stopped at ${stopReason}`, stopReason === "max_tokens" ? "context_full" : "cut_off");
}

async function openSession(
  { agent, initialized }: AcpConnection,
  turn: ActiveTurn,
  takesSystem: boolean,
): Promise<acp.NewSessionResponse> {
  const { loadSession, sessionCapabilities, mcpCapabilities } = initialized.agentCapabilities ?? {};
  if (turn.tools && !mcpCapabilities?.http) turn.emit(missingToolsWarning("it cannot reach an MCP server over HTTP."));
  const request = {
    cwd: turn.cwd,
    mcpServers: turn.tools && mcpCapabilities?.http ? [mcpServer(turn.tools)] : [],
    ...(takesSystem && { systemPrompt: { mode: "append", content: [{ type: "text" as const, text: turn.system }] } }),
  };
  if (!turn.session) return agent.request("session/new", request);
  if (!sessionCapabilities?.resume && !loadSession) throw new TurnError("it cannot resume a conversation");
  const method = sessionCapabilities?.resume ? "session/resume" : "session/load";
  return { ...(await agent.request(method, { ...request, sessionId: turn.session })), sessionId: turn.session };
}

function mcpServer(tools: McpAccess): acp.McpServer {
  const headers = Object.entries(toolHeaders(tools)).map(([name, value]) => ({ name, value }));
  return { type: "http", name: "muster", url: tools.url, headers };
}

/** Returns the model that the session now uses, or an empty name if the agent does not say. */
export async function chooseModel(
  { agent }: AcpConnection,
  sessionId: string,
  options: readonly acp.SessionConfigOption[],
  wanted: string | undefined,
): Promise<string> {
  const option = options.find(({ category }) => category === "model");
  const current = option?.type === "select" ? option.currentValue : "";
  if (!wanted || wanted === current) return current;
  if (option?.type !== "select")
    throw new TurnError("it offers no choice of model, so name the model in its own settings", "no_access");
  const offered = option.options.flatMap((one) => ("options" in one ? one.options : one)).map(({ value }) => value);
  if (!offered.includes(wanted))
    throw new TurnError(`it has no model ${wanted}, only ${offered.join(", ")}`, "no_access");
  await agent.request("session/set_config_option", { sessionId, configId: option.id, value: wanted });
  return wanted;
}
