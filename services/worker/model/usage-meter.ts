import type { AgentEvent } from "../../../libs/checkout/runners/events.js";

/** Adds up usage events as they arrive, so that a turn that fails or is stopped counts too. */
export class UsageMeter {
  inputTokens = 0;
  outputTokens = 0;
  costUsd = 0;
  /**
   * For the agent and each gate that has worked in this step, whether its last usage had a cost. Some programs report
   * tokens as they go, and the cost of all of them at the end.
   */
  readonly #isPriced = new Map<string | undefined, boolean>();
  #wasComplete = true;

  /** False if some work has no price, so that `costUsd` is only a lower bound. */
  get isCostComplete(): boolean {
    return this.#wasComplete && [...this.#isPriced.values()].every(Boolean);
  }

  startStep(step: string): void {
    this.#wasComplete = this.isCostComplete;
    this.#isPriced.clear();
    if (step === "implement") this.#isPriced.set(undefined, false);
  }

  /** Rounds the figures and ignores negative ones, because a runner may report anything. */
  readonly observe = (event: AgentEvent, gate?: string): void => {
    if (event.type === "text" && !this.#isPriced.has(gate)) this.#isPriced.set(gate, false);
    if (event.type !== "usage") return;
    const { inputTokens, outputTokens, costUsd } = event.usage;
    this.#isPriced.set(gate, costUsd !== undefined);
    this.inputTokens += Math.max(0, Math.round(inputTokens));
    this.outputTokens += Math.max(0, Math.round(outputTokens));
    this.costUsd += Math.max(0, costUsd ?? 0);
  };
}
