import type { AgentEvent } from "../../../libs/checkout/runners/events.js";

/** Adds up what turns use as they go, so a turn that fails or is stopped counts too. */
export class UsageMeter {
  inputTokens = 0;
  outputTokens = 0;
  costUsd = 0;

  /** A runner's figures are not trusted to be whole or above zero. */
  readonly observe = (event: AgentEvent): void => {
    if (event.type !== "usage") return;
    const { inputTokens, outputTokens, costUsd = 0 } = event.usage;
    this.inputTokens += Math.max(0, Math.round(inputTokens));
    this.outputTokens += Math.max(0, Math.round(outputTokens));
    this.costUsd += Math.max(0, costUsd);
  };
}
