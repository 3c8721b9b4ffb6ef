import { expect, test } from "vitest";
import { pricing } from "./prices.js";

const usage = { inputTokens: 3_000_000, cachedTokens: 2_000_000, outputTokens: 500_000, costUsd: 99 };

test.each([
  [undefined, 99],
  [{ input: 2, output: 10 }, 11],
  [{ input: 2, cached_input: 0.25, output: 10 }, 7.5],
  [{ input: 0, output: 0 }, 0],
])("the prices %j make it cost $%d", (prices, costUsd) => {
  expect(pricing(prices)({ type: "usage", usage })).toEqual({ type: "usage", usage: { ...usage, costUsd } });
});

test.each([20, undefined])("without tokens, the cost stays %s", (costUsd) => {
  const event = { type: "usage", usage: { inputTokens: 0, outputTokens: 0, costUsd } };
  expect(pricing({ input: 2, output: 10 })(event)).toEqual(event);
});

test("an estimate that comes before or after the tokens is not added to their cost", () => {
  const estimate = { inputTokens: 0, outputTokens: 0, costUsd: 4 };
  const withPrices = pricing({ input: 2, output: 10 });
  const costs = [estimate, usage, estimate].map((one) => withPrices({ type: "usage", usage: one }).usage.costUsd);
  expect(costs).toEqual([4, 7, 0]);
});
