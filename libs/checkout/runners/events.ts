import type { TurnError } from "./errors.js";

export interface Usage {
  /** Includes cached tokens. */
  readonly inputTokens: number;
  /** The part of `inputTokens` that was read from the provider's cache, if the runner reports it. */
  readonly cachedTokens?: number | undefined;
  readonly outputTokens: number;
  /** An estimate, which only some runners report. */
  readonly costUsd?: number | undefined;
}

/** What happens during a turn, in the same terms for every kind of runner. */
export type AgentEvent =
  /** The conversation's id, as soon as it is known, so that even a failed turn can be resumed. */
  | Readonly<{ type: "session"; session: string }>
  /** The next chunk of the agent's text. */
  | Readonly<{ type: "text"; text: string }>
  | Readonly<{ type: "tool_call"; id: string; name: string; input: string }>
  | Readonly<{ type: "tool_result"; id: string; output: string; isError: boolean }>
  /** The agent has started or stopped waiting for a tool, where `tool_call` and `tool_result` do not show that. */
  | Readonly<{ type: "tool_status"; id: string; isRunning: boolean }>
  /** The usage since the previous `usage` event. */
  | Readonly<{ type: "usage"; usage: Usage }>
  /** What a `command` runner prints to stderr. */
  | Readonly<{ type: "output"; text: string }>
  /** The agent is active, but has nothing to show, such as while it thinks. */
  | Readonly<{ type: "progress" }>
  /** The provider refused a request, and the program will send it again. */
  | Readonly<{ type: "retry"; error: TurnError }>
  /** A problem that does not stop the turn, but that the user should see. */
  | Readonly<{ type: "warning"; text: string }>;

export const PROGRESS: AgentEvent = { type: "progress" };

export function missingToolsWarning(cause: string): AgentEvent {
  return { type: "warning", text: `The agent works without Muster's tools: ${cause}` };
}

export function restrictedFlagWarning(flag: string): AgentEvent {
  return { type: "warning", text: `${flag} is not used here: it applies only to an implementer on a trusted branch.` };
}

/** Converts a tool's input or output to text. Programs report these either as text or as JSON. */
export function asText(value: unknown): string {
  return typeof value === "string" ? value : (JSON.stringify(value) ?? "");
}
