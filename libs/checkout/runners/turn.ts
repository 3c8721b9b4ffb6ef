import type { JobSandboxes, SandboxRequest } from "../sandbox/job-sandboxes.js";
import type { Sandbox } from "../sandbox/sandbox.js";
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
  /** The folder in which HTTP runners save conversations. Without it, their turns cannot be resumed. */
  readonly conversations?: string | undefined;
  readonly signal?: AbortSignal | undefined;
  readonly tools?: McpAccess | undefined;
  /** True if `cwd` has untrusted content. An implementer then loads none of its settings and runs none of its code. */
  readonly untrusted?: boolean | undefined;
  /** The agent is stopped if it produces no event for this long while none of its tools is running. */
  readonly silenceMs?: number | undefined;
  /** Runs the runner's program in a sandbox, in which an implementer can write `cwd` and any other role can read it. */
  readonly confinement?: Confinement | undefined;
  /** Called with each event as it happens. Secrets are not masked in events. */
  readonly onEvent?: ((event: AgentEvent) => void) | undefined;
}

export interface Confinement extends Pick<SandboxRequest, "home" | "read" | "write"> {
  readonly sandboxes: JobSandboxes;
}

/** A turn as `runTurn` passes it to an adapter. */
export interface ActiveTurn extends Omit<Turn, "onEvent" | "confinement"> {
  readonly signal: AbortSignal;
  readonly sandbox: Sandbox | undefined;
  emit(event: AgentEvent): void;
  /** Extends the silence timeout until the next event, for a program that is starting or exiting. */
  allowSilence(): void;
}

/** The URL and credentials with which an implementer reaches Muster's MCP tools. */
export interface McpAccess {
  readonly url: string;
  readonly token: string;
  readonly actor: string;
}

/** A complete answer. An incomplete answer throws a `RunnerFailure` instead. */
export interface Reply {
  readonly text: string;
  readonly session: string;
  readonly model: string;
}

/** Returns whether the program may follow instructions from the files in `cwd`, and run their code. */
export function trustsFolder({ task, untrusted }: Pick<Turn, "task" | "untrusted">): boolean {
  return task === "implement" && !untrusted;
}

export function toolHeaders({ token, actor }: McpAccess): Record<string, string> {
  return { Authorization: `Bearer ${token}`, "muster-actor": encodeURIComponent(actor) };
}
