// Each program words a provider's trouble in its own way.
import { describe, expect, test } from "vitest";
import { hasAgents, newTurns } from "./bed/bed.js";
import { CLAUDE, GEMINI, OPENCODE, PROGRAMS } from "./bed/programs.js";

const KINDS = {
  overload: "unavailable",
  cut: "unavailable",
  rate_limit: "rate_limited",
  quota: "no_quota",
  credit: "no_quota",
  key: "no_access",
  context: "context_full",
};

describe.skipIf(!hasAgents).each(PROGRAMS)("$name", (program) => {
  test.each(Object.entries(KINDS))("%s is %s, and what the turn used before is counted", async (trouble, kind) => {
    const { ask, used, model } = await newTurns(program, { agent: [{ run: "true" }, { trouble }] });
    await expect(ask({ silenceMs: 8_000 })).rejects.toMatchObject({ kind });
    expect(used().input).toBe(model.served.input);
  });
});

describe.skipIf(!hasAgents)("a provider's wait", () => {
  test.each([CLAUDE, GEMINI])("is passed on by $name", async (program) => {
    const { ask } = await newTurns(program, { agent: [{ trouble: "rate_limit", retryAfter: 600 }] });
    const { kind, retryAfterMs } = await ask().catch((error) => error);
    expect(kind).toBe("rate_limited");
    expect(retryAfterMs).toBeGreaterThanOrEqual(600_000);
  });

  test.each([CLAUDE, OPENCODE])("that is short is sat out by $name", async (program) => {
    const agent = [{ trouble: "rate_limit", retryAfter: 1 }, { trouble: "cut" }, { say: "Done." }];
    const { ask } = await newTurns(program, { agent });
    expect((await ask({ silenceMs: 30_000 })).text).toBe("Done.");
  });
});
