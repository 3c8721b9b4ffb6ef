import { expect, test } from "vitest";
import { withPrices } from "./prices.js";

const usage = { inputTokens: 3_000_000, cachedTokens: 2_000_000, outputTokens: 500_000, costUsd: 99 };

test.each([
  [undefined, 99],
  [{ input: 2, output: 10 }, 11],
  [{ input: 2, cached_input: 0.25, output: 10 }, 7.5],
  [{ input: 0, output: 0 }, 0],
])("the prices %j make it cost $%d", (prices, costUsd) => {
  expect(withPrices({ type: "usage", usage }, prices)).toEqual({ type: "usage", usage: { ...usage, costUsd } });
});

test.each([20, undefined])("without tokens, the cost stays %s", (costUsd) => {
  const event = { type: "usage", usage: { inputTokens: 0, outputTokens: 0, costUsd } };
  expect(withPrices(event, { input: 2, output: 10 })).toEqual(event);
});
