import { stripVTControlCharacters } from "node:util";
import { type AgentEvent, PROGRESS } from "../events.js";

const LOG_FILTER = "codex_otel.trace_safe=info,codex_api::sse=trace,codex_api::endpoint::responses_websocket=trace";

const STREAM_DELTA = /(SSE|websocket) event: \{"type": ?"response\.[\w.]*delta"/;
const TOOL_EVENT = /event\.name="codex\.(tool_call_received|tool_result\w*)".*? call_id="?([^\s"]+)/;

/**
 * Returns the environment that makes Codex log what its app server does not report: that a tool call's input is
 * streaming in, and whether the agent is waiting for a command or has left that command running in the background.
 */
export function withLogging(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return { ...env, RUST_LOG: `${env.RUST_LOG || "error"},${LOG_FILTER}` };
}

export function readLogLine(line: string): AgentEvent | undefined {
  if (STREAM_DELTA.test(line)) return PROGRESS;
  const [, name, id] = TOOL_EVENT.exec(stripVTControlCharacters(line)) ?? [];
  return id ? { type: "tool_status", id, isRunning: name === "tool_call_received" } : undefined;
}
