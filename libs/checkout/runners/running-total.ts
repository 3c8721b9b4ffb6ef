import type { Usage } from "./events.js";
import type { ActiveTurn } from "./turn.js";

const NOTHING: Usage = { inputTokens: 0, outputTokens: 0 };

/** Tracks a turn's usage for a program that reports totals. It emits only increases, so nothing counts twice. */
export class RunningTotal {
  readonly #used = { inputTokens: 0, cachedTokens: 0, outputTokens: 0, costUsd: 0 };

  constructor(private readonly turn: Pick<ActiveTurn, "emit">) {}

  add(usage: Usage): void {
    const { inputTokens, outputTokens, costUsd = 0 } = usage;
    if (inputTokens + outputTokens + costUsd === 0) return;
    this.#used.inputTokens += inputTokens;
    this.#used.cachedTokens += usage.cachedTokens ?? 0;
    this.#used.outputTokens += outputTokens;
    this.#used.costUsd += costUsd;
    this.turn.emit({ type: "usage", usage });
  }

  /** @param before The part of `total` that earlier turns used. */
  raiseTo(total: Partial<Usage>, before: Partial<Usage> = NOTHING): void {
    const growth = (key: keyof Usage): number => Math.max(0, (total[key] ?? 0) - (before[key] ?? 0) - this.#used[key]);
    this.add({
      inputTokens: growth("inputTokens"),
      cachedTokens: growth("cachedTokens") || undefined,
      outputTokens: growth("outputTokens"),
      costUsd: total.costUsd === undefined ? undefined : growth("costUsd"),
    });
  }
}
