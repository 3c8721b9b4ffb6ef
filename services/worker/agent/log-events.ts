import type { AgentEvent } from "../../../libs/checkout/runners/events.js";
import type { Log } from "./log.js";

const LONGEST_INPUT = 300;
const LONGEST_OUTPUT = 1_000;

/** Writes an agent's event to a run's log, as a person would want to read it. */
export function logEvent(log: Log, event: AgentEvent): void {
  switch (event.type) {
    case "text":
    case "output":
      log.add(event.text);
      break;
    case "tool_call":
      log.addLine(`> ${event.name} ${shorten(log.mask(event.input).replace(/\s+/g, " "), LONGEST_INPUT)}`);
      break;
    case "tool_result":
      log.addLine(`${event.isError ? "! " : ""}${shorten(log.mask(event.output).trim(), LONGEST_OUTPUT)}`);
      break;
    case "retry":
      log.say(`The provider failed, and the agent tries again: ${event.fault.message}`);
      break;
  }
}

/** The text is masked before it is cut, since half a secret would not be recognised. */
function shorten(masked: string, longest: number): string {
  if (masked.length <= longest) return masked;
  return `${masked.slice(0, longest / 2)} … ${masked.slice(-longest / 2)}`.toWellFormed();
}
