import type { Prices } from "../../domain/settings/runner-settings.js";
import type { AgentEvent } from "./events.js";

const TOKENS_PER_PRICE = 1_000_000;

/** Gives a usage event the cost that a runner's prices imply, in place of any that its program has estimated. */
export function withPrices(event: AgentEvent, prices: Prices | undefined): AgentEvent {
  if (event.type !== "usage" || !prices) return event;
  const { inputTokens, outputTokens, cachedTokens = 0 } = event.usage;
  // Without tokens the prices say nothing, and a cost of 0 would pass every limit.
  if (inputTokens + outputTokens === 0) return event;
  const cached = Math.min(cachedTokens, inputTokens);
  const input = (inputTokens - cached) * prices.input + cached * (prices.cached_input ?? prices.input);
  return { ...event, usage: { ...event.usage, costUsd: (input + outputTokens * prices.output) / TOKENS_PER_PRICE } };
}
