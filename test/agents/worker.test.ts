// What a worker and a gate make of the real programs' answers and troubles.
import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { describe, expect, test } from "vitest";
import { useStack } from "../support/stack.js";
import { MAJOR, PASS, SLOW } from "../worker/project.js";
import { hasAgents, newAgentProject } from "./bed/bed.js";
import { CLAUDE, CODEX, GEMINI, NATIVE } from "./bed/programs.js";

const EDIT = { write: "a.txt", content: "Written before the trouble\n" };
const DONE = { say: "INTENT: Add a file" };

describe.skipIf(!hasAgents)("with a real program", () => {
  const stack = useStack();

  test.each(NATIVE)("a review by $name takes two rounds, in one conversation", async (program) => {
    const reviewer = [{ read: "shared.txt" }, { say: MAJOR.text }, { read: "t-1.txt" }, { say: PASS.text }];
    const project = await newAgentProject(stack, program, { reviewer }, { gates: { standards: {} } });
    const review = async () => JSON.parse((await project.cli(["review", "--intent", "Add a file", "--json"])).stdout);
    await project.stage({ "t-1.txt": "wrong\n" });
    expect(await review()).toMatchObject({ state: "blocked", gates: [{ major: 1, round: 1 }] });
    await project.stage({ "t-1.txt": "right\n" });
    const { state, gates } = await review();
    expect([state, gates[0].round]).toEqual(["passed", 2]);
    expect(gates[0].reviewer).toMatch(/^(claude|gpt|gemini)-/);
    expect(project.model.requests("reviewer").at(-1).text).toMatch(
      /\+wrong.*It is wrong.*The fixes are in.*\+right.*right/s,
    );
  });

  test.each([
    [CLAUDE, { name: "Grep", input: { pattern: "needle", output_mode: "content" } }],
    [CODEX, { name: "exec", input: 'text(await tools.search({ pattern: "needle" }))' }],
    [GEMINI, { name: "grep_search", input: { pattern: "needle" } }],
  ])("ignore files hide nothing from a reviewer: %#", async (program, call) => {
    const reviewer = [{ call }, { read: "geminiignore/b.txt" }, { read: ".ignore" }, { say: PASS.text }];
    const project = await newAgentProject(stack, program, { reviewer }, { gates: { standards: {} } });
    const names = ["gitignore", "ignore", "rgignore", "geminiignore"];
    const hidden = Object.fromEntries(names.map((name) => [`${name}/a.txt`, `needle in ${name}`]));
    await project.stage({ ...hidden, "geminiignore/b.txt": "its own words" });
    await project.commit("Add files");
    await project.stage(Object.fromEntries(names.map((name) => [`.${name}`, `${name}/\n`])));
    expect((await project.cli(["review", "--intent", "Ignore folders"])).code).toBe(0);
    const { text } = project.model.requests("reviewer").at(-1);
    for (const words of [...Object.values(hidden), "its own words"]) expect(text).toContain(words);
  });

  test("questions in an earlier result of Claude Code's stop the work, and all reach a person", async () => {
    const questions = {
      say: "Half done.\n\n**QUESTION:** Which port?\n- QUESTION: Which host?\n**QUESTION: Which user?**",
    };
    const subagent = { call: { name: "Agent", input: { description: "Look", prompt: "Look around" } } };
    // The subagent ends after the agent has asked, and the agent then gets one more turn.
    const instead = ({ tools }) => (tools.includes("Workflow") ? undefined : { say: "Seen.", overMs: 3_000 });
    const project = await newAgentProject(stack, CLAUDE, { agent: [EDIT, subagent, questions, DONE], instead });
    await project.add();
    const run = await project.once();
    expect(run).toMatchObject({
      outcome: "needs_person",
      summary: expect.stringMatching(/^Which port\?\nWhich host\?\nWhich user\?/),
    });
    expect(run.log).toContain("INTENT: Add a file");
    expect({ input: run.input_tokens, output: run.output_tokens }).toEqual(project.model.served);
    expect(await project.landed()).toEqual([]);
  });

  test.each(NATIVE)("an overloaded provider costs $name no attempt, and its conversation goes on", async (program) => {
    const project = await newAgentProject(
      stack,
      program,
      { agent: [EDIT, { trouble: "overload" }] },
      { worker: { max_attempts: 1 } },
    );
    await project.add();
    await project.startWorker();
    await expect.poll(project.outcomes, { timeout: 200_000 }).toContain("rate_limited");
    project.model.play({ agent: [DONE] });
    await expect.poll(project.landed, SLOW).toEqual(["t-1"]);
    await expect.poll(async () => (await project.call("FleetService/GetFleet")).runner_outages).toEqual([]);
    const { text } = project.model.requests("agent").at(-1);
    expect(text).toContain("Written before the trouble");
    expect(text).not.toMatch(/last attempt at this failed|rate limit|runner failed/);
    const runs = await project.runs();
    expect(runs.reduce((sum, run) => sum + run.input_tokens, 0)).toBe(project.model.served.input);
  });

  test.each(NATIVE)("$name is stopped in the middle of a turn, at the limit that its prices reach", async (program) => {
    // Each request costs $0.91 of input, and $0.09 of output.
    const tokens = { input: 10_000, cached: 9_000, output: 90 };
    const kept = `kept-by-${program.name}.txt`;
    const agent = [{ ...EDIT, write: kept, tokens }, { read: "shared.txt", tokens }, { hang: true as const }];
    const prices = { input: 820, cached_input: 10, output: 1_000 };
    // With no model named, Gemini CLI would also pay for its router's request.
    const runner = { prices, ...(program === GEMINI && { model: "gemini-2.5-pro" }) };
    const project = await newAgentProject(stack, program, { agent }, { runner });
    await project.call("FleetService/UpdateFleetLimits", { run_cost_usd: 1.5 });
    await project.add();
    const run = await project.once();
    expect(run).toMatchObject({ outcome: "stopped", cost_status: "complete" });
    expect(run.cost_usd).toBeCloseTo(2);
    const files = readdirSync(join(stack.home, "worktrees"), { recursive: true, encoding: "utf8" });
    expect(files.map((path) => basename(path))).toContain(kept);
  });

  test.each(NATIVE)("a bad key stops the runner $name, and a person hears of it once", async (program) => {
    const project = await newAgentProject(
      stack,
      program,
      { agent: [{ trouble: "key" }] },
      { worker: { max_attempts: 1 } },
    );
    for (const title of ["One", "Two", "Three"]) await project.add(title);
    await project.startWorker(["--concurrency", "2"]);
    await expect.poll(project.outcomes, SLOW).toEqual(["rate_limited", "rate_limited"]);
    expect(await project.once()).toBeNull();
    const reason = /is stopped \(.*(key|authentication)/i;
    expect((await project.cli(["fleet"])).stdout).toMatch(reason);
    const inbox = async () =>
      (await project.call("TriageService/ListInbox")).items.filter(({ kind }) => kind !== "issue");
    await expect
      .poll(inbox)
      .toEqual([expect.objectContaining({ kind: "runner", summary: expect.stringMatching(reason) })]);

    await project.call("TrackerService/CloseIssue", { id: "t-2" });
    await project.call("TrackerService/CloseIssue", { id: "t-3" });
    project.model.play({ agent: [EDIT, DONE] });
    expect((await project.cli(["resume"])).stdout).toContain('Resumed the runner "default"');
    await expect.poll(project.landed, SLOW).toEqual(["t-1"]);
    await expect.poll(inbox).toEqual([]);
    expect((await project.call("TriageService/ListInbox", { state: "resolved" })).items).toHaveLength(1);
  });

  test("a reviewer with no credit stops its own runner, and the work is kept", async () => {
    const options = { gates: { standards: {} }, worker: { runner: "scripted", max_attempts: 1 } };
    const project = await newAgentProject(stack, CODEX, { judge: [{ trouble: "credit" }] }, options);
    await project.add();
    expect((await project.once()).outcome).toBe("rate_limited");
    const { runner_outages } = await project.call("FleetService/GetFleet");
    expect(runner_outages).toMatchObject([
      { runner: "default", holds_back: "scripted", kind: "no_quota", stopped: true },
    ]);
    expect([await project.once(), (await project.worktrees()).length]).toEqual([null, 1]);
  });

  test.each(NATIVE)("a full context starts a new conversation of $name from the record", async (program) => {
    const check = ["sh", "-c", "test ! -e a.txt || test -e b.txt || { echo missing-$((2 * 4)); exit 1; }"];
    const project = await newAgentProject(stack, program, {}, { worker: { check, max_attempts: 1 } });
    // All that follows the old conversation's two answers is too long, also a request to compact it.
    const isFull = (text) => project.model.requests("agent").length > 2 && !text.includes("filled the model's context");
    project.model.play({
      agent: [EDIT, { say: "Words of the old conversation" }, { write: "b.txt", content: "b" }, DONE],
      instead: ({ text }) => (isFull(text) ? { trouble: "context" } : undefined),
    });
    await project.add("Add two files");
    const { outcome, log } = await project.once();
    expect(outcome, log).toBe("landed");
    expect(project.model.requests("agent").at(-1).text).toMatch(
      /Add two files.*filled the model's context.*missing-8/s,
    );
    expect(await project.onMain("a.txt")).toBe("Written before the trouble");
  });

  test("a retry gets a log that a person could read", async () => {
    const project = await newAgentProject(stack, CLAUDE, {
      agent: [{ run: "echo looked-$((2 * 4))" }, { say: "All done!" }],
    });
    await project.add();
    await project.once();
    await project.once();
    const { text } = project.model.requests("agent").at(-1);
    const [record] = /<failure-.*<\/failure-/s.exec(text);
    expect(record).toMatch(/changed nothing.*> Bash.*looked-8/s);
    expect(record).not.toMatch(/"type":|session_id/);
  });
});
