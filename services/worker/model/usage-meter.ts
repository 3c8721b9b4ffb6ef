import type { AgentEvent } from "../../../libs/checkout/runners/events.js";

/** Adds up usage events as they arrive, so that a turn that fails or is stopped counts too. */
export class UsageMeter {
  inputTokens = 0;
  outputTokens = 0;
  costUsd = 0;

  /** Rounds the figures and ignores negative ones, because a runner may report anything. */
  readonly observe = (event: AgentEvent): void => {
    if (event.type !== "usage") return;
    const { inputTokens, outputTokens, costUsd = 0 } = event.usage;
    this.inputTokens += Math.max(0, Math.round(inputTokens));
    this.outputTokens += Math.max(0, Math.round(outputTokens));
    this.costUsd += Math.max(0, costUsd);
  };
}
