// Each program words a provider's trouble in its own way.
import { describe, expect, test } from "vitest";
import { hasAgents, newTurns } from "./bed/bed.js";
import { CLAUDE, GEMINI, OPENCODE, PROGRAMS } from "./bed/programs.js";

const KINDS = {
  overload: "unavailable",
  cut: "unavailable",
  closed: "unavailable",
  empty: "unavailable",
  rate_limit: "rate_limited",
  quota: "no_quota",
  credit: "no_quota",
  key: "no_access",
  forbidden: "no_access",
  model: "no_access",
  context: "context_full",
};

describe.skipIf(!hasAgents).each(PROGRAMS)("$name", (program) => {
  test.each(Object.entries(KINDS))("%s is %s, and what the turn used before is counted", async (trouble, kind) => {
    const { ask, used, model } = await newTurns(program, { agent: [{ run: "true" }, { trouble }] });
    await expect(ask({ silenceMs: 8_000 })).rejects.toMatchObject({ kind });
    expect(used().input).toBe(model.served.input);
    expect(model.requests("agent").length).toBeLessThan(20);
  });

  test("an answer that ends at the limit on output tokens is cut_off, and is counted", async () => {
    const { ask, used, model } = await newTurns(program, {
      agent: [{ run: "true" }, { say: "Half", maxTokens: true }],
    });
    await expect(ask()).rejects.toMatchObject({ kind: "cut_off" });
    expect(used()).toEqual(model.served);
  });
});

describe.skipIf(!hasAgents)("an answer that is not whole at first", () => {
  test("is joined with the rest when Claude Code continues it", async () => {
    const parts = ["MAJOR a.ts:1 It is wr", "ong."].map((say) => ({ say, maxTokens: true }));
    const reviewer = [{ say: "Let me", maxTokens: true }, { read: "a.ts" }, ...parts, { say: "VERDICT: major=1" }];
    const { ask } = await newTurns(CLAUDE, { reviewer });
    expect((await ask({ task: "review" })).text).toBe("MAJOR a.ts:1 It is wrong.\nVERDICT: major=1");
  });

  test("is dropped when opencode asks again, also in a long conversation", async () => {
    const steps = Array.from({ length: 6 }, (_, n) => ({ write: `${n}.txt`, content: "some words\n".repeat(8_000) }));
    const { ask, used, model } = await newTurns(OPENCODE, {
      agent: [...steps, { trouble: "closed" }, { say: "Done." }],
    });
    expect((await ask()).text).toBe("Done.");
    expect(used().input).toBe(model.served.input);
  });

  test("is unavailable when it is Gemini CLI's first answer", async () => {
    const { ask } = await newTurns(GEMINI, { reviewer: [{ trouble: "closed" }] });
    await expect(ask({ task: "review" })).rejects.toMatchObject({ kind: "unavailable" });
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
