import type { AgentEvent } from "../../../libs/checkout/runners/events.js";
import { clipMiddle } from "../../../libs/common/text/clip.js";
import type { LogTail } from "./log-tail.js";

const MAX_INPUT_LENGTH = 300;
const MAX_OUTPUT_LENGTH = 1_000;

/** Writes an event to the log. Text is masked before it is shortened, because half a secret would not be recognised. */
export function logEvent(log: LogTail, event: AgentEvent): void {
  switch (event.type) {
    case "text":
    case "output":
      log.add(event.text);
      break;
    case "tool_call":
      log.addLine(`> ${event.name} ${clipMiddle(log.mask(event.input).replace(/\s+/g, " "), MAX_INPUT_LENGTH)}`);
      break;
    case "tool_result":
      log.addLine(`${event.isError ? "! " : ""}${clipMiddle(log.mask(event.output).trim(), MAX_OUTPUT_LENGTH)}`);
      break;
    case "retry":
      log.addNote(`The provider failed, and the agent tries again: ${event.error.message}`);
      break;
  }
}
