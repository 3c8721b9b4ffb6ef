import type { AgentEvent } from "../../../libs/checkout/runners/events.js";
import type { LogTail } from "./log-tail.js";

const MAX_INPUT_LENGTH = 300;
const MAX_OUTPUT_LENGTH = 1_000;

/** Writes an agent's event to a run's log, as a person would want to read it. */
export function logEvent(log: LogTail, event: AgentEvent): void {
  switch (event.type) {
    case "text":
    case "output":
      log.add(event.text);
      break;
    case "tool_call":
      log.addLine(`> ${event.name} ${shorten(log.mask(event.input).replace(/\s+/g, " "), MAX_INPUT_LENGTH)}`);
      break;
    case "tool_result":
      log.addLine(`${event.isError ? "! " : ""}${shorten(log.mask(event.output).trim(), MAX_OUTPUT_LENGTH)}`);
      break;
    case "retry":
      log.addNote(`The provider failed, and the agent tries again: ${event.error.message}`);
      break;
  }
}

/** The text is masked before it is cut, since half a secret would not be finished. */
function shorten(masked: string, longest: number): string {
  if (masked.length <= longest) return masked;
  return `${masked.slice(0, longest / 2)} … ${masked.slice(-longest / 2)}`.toWellFormed();
}
