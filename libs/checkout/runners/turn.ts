import type { AgentEvent } from "./events.js";

/** One turn of a conversation with a model. */
export interface Turn {
  /** A `judge` gets no tools. A `review` may read `cwd`, and `implement` may change it. */
  readonly task: "judge" | "review" | "implement";
  readonly system: string;
  readonly prompt: string;
  /** The conversation to resume. Empty for a new one. */
  readonly session: string;
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;
  /** Where the HTTP runners keep conversations, since their servers keep none. Without it they give no session. */
  readonly conversations?: string | undefined;
  readonly signal?: AbortSignal | undefined;
  readonly tools?: McpAccess | undefined;
  /** A stranger wrote what is in `cwd`, so an implementer is to load none of its settings and run none of its code. */
  readonly untrusted?: boolean | undefined;
  /** An agent that shows no sign of life for this long, while none of its tools runs, is stopped. */
  readonly silenceMs?: number | undefined;
  /** Called with each event as it happens. Secrets are not masked in events. */
  readonly onEvent?: ((event: AgentEvent) => void) | undefined;
}

/** A turn as an adapter gets it. */
export interface ActiveTurn extends Omit<Turn, "onEvent"> {
  readonly signal: AbortSignal;
  emit(event: AgentEvent): void;
  /** Allows a long silence until the next event, for a program that is starting or ending. */
  allowSilence(): void;
}

/** How an implementer reaches Muster's MCP tools, over HTTP. */
export interface McpAccess {
  readonly url: string;
  readonly token: string;
  readonly actor: string;
}

/** A finished answer. Anything less is a `RunnerFailure`. */
export interface Reply {
  readonly text: string;
  readonly session: string;
  readonly model: string;
}

/** Whether the files in `cwd` may instruct the program, and it may run their code. */
export function trustsFolder({ task, untrusted }: Pick<Turn, "task" | "untrusted">): boolean {
  return task === "implement" && !untrusted;
}

export function toolHeaders({ token, actor }: McpAccess): Record<string, string> {
  return { Authorization: `Bearer ${token}`, "muster-actor": encodeURIComponent(actor) };
}
