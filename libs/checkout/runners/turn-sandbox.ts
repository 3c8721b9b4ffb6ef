import type { RunnerSettings } from "../../domain/settings/runner-settings.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import type { AgentEvent } from "./events.js";
import { runsProgram } from "./locate.js";
import { isOpencode } from "./opencode/opencode.js";
import type { Turn } from "./turn.js";

/** Opens the sandbox for a turn. An HTTP runner starts no program, and so gets none. */
export function openTurnSandbox(settings: RunnerSettings, { confinement, task, cwd, env }: Turn): Sandbox | undefined {
  if (!confinement || !runsProgram(settings)) return undefined;
  const { sandboxes, home, read = [], write = [] } = confinement;
  const { kind, command = [kind] } = settings;
  const agent = kind !== "acp" && kind !== "command" ? kind : isOpencode(command) ? "opencode" : "other";
  const paths = task === "implement" ? { read, write: [cwd, ...write] } : { read: [cwd, ...read], write };
  return sandboxes.open({ home, command, agent, env, ...paths });
}

/** Has the sandbox explain the denials that an event may show. */
export function explainEvent(sandbox: Sandbox, event: AgentEvent): void {
  if (event.type === "tool_result") sandbox.explain(event.output);
  if (event.type === "output") sandbox.explain(event.text);
  if (event.type === "retry") sandbox.explain(event.error.message);
}
