import type { TurnError } from "./errors.js";

export interface Usage {
  /** Cached ones included. */
  readonly inputTokens: number;
  readonly outputTokens: number;
  /** An estimate, which few runners give. */
  readonly costUsd?: number | undefined;
}

/** What happens during a turn, in the same terms for every kind of runner. */
export type AgentEvent =
  /** The conversation's handle, as soon as it is known. A turn that fails later can be resumed with it. */
  | Readonly<{ type: "session"; session: string }>
  /** The next piece of what the agent says. */
  | Readonly<{ type: "text"; text: string }>
  | Readonly<{ type: "tool_call"; id: string; name: string; input: string }>
  | Readonly<{ type: "tool_result"; id: string; output: string; isError: boolean }>
  /** A tool has started or stopped keeping the agent busy, for a program whose `tool_call` and `tool_result` do not show that. */
  | Readonly<{ type: "tool_status"; id: string; isRunning: boolean }>
  /** What has been used since the last such event. */
  | Readonly<{ type: "usage"; usage: Usage }>
  /** What a `command` runner prints to stderr. */
  | Readonly<{ type: "output"; text: string }>
  /** A sign of life with nothing to show, such as thinking. */
  | Readonly<{ type: "progress" }>
  /** The provider refused a request, and the program will send it again. */
  | Readonly<{ type: "retry"; error: TurnError }>
  /** Something that does not stop the turn, and that a person should know. */
  | Readonly<{ type: "warning"; text: string }>;

export const PROGRESS: AgentEvent = { type: "progress" };

export function missingToolsWarning(cause: string): AgentEvent {
  return { type: "warning", text: `The agent works without Muster's tools: ${cause}` };
}

export function restrictedFlagWarning(flag: string): AgentEvent {
  return { type: "warning", text: `${flag} is not used here: it applies only to an implementer on a trusted branch.` };
}

/** A tool's input or output, which programs give as text or as JSON. */
export function asText(value: unknown): string {
  return typeof value === "string" ? value : (JSON.stringify(value) ?? "");
}
