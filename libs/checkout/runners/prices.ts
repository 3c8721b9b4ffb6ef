import type { Prices } from "../../domain/settings/runner-settings.js";
import type { AgentEvent } from "./events.js";

const TOKENS_PER_PRICE = 1_000_000;

/**
 * Returns a function that gives one turn's usage events the cost that a runner's prices imply, in place of any that its
 * program has estimated. Until the turn reports tokens, the estimate stands, since a cost of 0 would pass every limit.
 */
export function pricing(prices: Prices | undefined): (event: AgentEvent) => AgentEvent {
  let hasTokens = false;
  /** The part of the estimates passed on so far that tokens have not yet accounted for. */
  let advance = 0;
  return (event) => {
    if (event.type !== "usage" || !prices) return event;
    const { inputTokens, outputTokens, cachedTokens = 0, costUsd = 0 } = event.usage;
    hasTokens ||= inputTokens + outputTokens > 0;
    if (!hasTokens) {
      advance += costUsd;
      return event;
    }
    const cached = Math.min(cachedTokens, inputTokens);
    const input = (inputTokens - cached) * prices.input + cached * (prices.cached_input ?? prices.input);
    const cost = (input + outputTokens * prices.output) / TOKENS_PER_PRICE;
    const covered = Math.min(advance, cost);
    advance -= covered;
    return { ...event, usage: { ...event.usage, costUsd: cost - covered } };
  };
}
