// Muster must read each program rightly: whether it is alive, what it said, and what it used.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { startStampOf } from "../../deploy/local/home/processes.js";
import { writeFiles } from "../support/folder.js";
import { hasAgents, newTurns } from "./bed/bed.js";
import { CLAUDE, CODEX, DUMMY_KEY, GEMINI, NATIVE, OPENCODE, PROGRAMS } from "./bed/programs.js";

const SILENCE_MS = 6_000;

describe.skipIf(!hasAgents).each(PROGRAMS)("$name", (program) => {
  test("is alive while an answer streams or a command runs, and its events come in order", async () => {
    const agent = [
      { run: "for n in 1 2 3 4 5 6 7 8; do echo line-$n; sleep 1; done" },
      { say: "The end.", overMs: 8_000 },
    ];
    const { ask, events, used, model } = await newTurns(program, { agent });
    const { text } = await ask({ silenceMs: SILENCE_MS });
    expect(text).toMatch(/^0 1 2 .* The end\.$/);
    const shown = events.filter(({ type }) => ["tool_call", "tool_result", "text"].includes(type));
    const [call, result, ...pieces] = shown;
    expect(call).toMatchObject({ type: "tool_call", input: expect.stringContaining("echo line-") });
    expect(result).toMatchObject({ type: "tool_result", id: call.id, output: expect.stringContaining("line-8") });
    expect(pieces.length).toBeGreaterThan(10);
    expect(
      pieces
        .map((piece) => piece.text)
        .join("")
        .trim(),
    ).toBe(text);
    expect(used()).toEqual(model.served);
  });

  test("is stopped when it hangs, with advice that names silence, and what it used is counted", async () => {
    const { ask, used, model } = await newTurns(program, { agent: [{ run: "true" }, { hang: true }] });
    await expect(ask({ silenceMs: SILENCE_MS })).rejects.toMatchObject({
      kind: "timed_out",
      message: expect.stringMatching(/silent for 6 s.*worker\.silence/),
    });
    expect(used()).toEqual(model.served);
  });

  test("counts a stopped turn, and after a resume only what is new", async () => {
    const agent = [{ say: "First." }, { run: "touch started; sleep 600" }, { say: "Third." }];
    const { ask, used, model, cwd } = await newTurns(program, { agent });
    const { session } = await ask();
    const stop = new AbortController();
    const stopped = ask({ session, prompt: "The second prompt", signal: stop.signal }).catch((error) => error);
    await expect.poll(() => existsSync(join(cwd, "started")), { timeout: 120_000 }).toBe(true);
    stop.abort(new Error("Stopped"));
    expect((await stopped).message).toBe("Stopped");
    // opencode records a request only once its tools have ended, so it loses the one that was under way.
    if (program === OPENCODE) model.forgetLastAnswer();
    expect(used()).toEqual(model.served);
    expect((await ask({ session })).text).toBe("Third.");
    expect(model.requests("agent").at(-1).text).toMatch(/First\..*The second prompt/s);
    expect(used()).toEqual(model.served);
  });

  test("fails plainly for a conversation that it does not have", async () => {
    const { ask, model } = await newTurns(program);
    await expect(ask({ session: "11111111-1111-4111-8111-111111111111" })).rejects.toMatchObject({ kind: "failed" });
    expect(model.requests()).toEqual([]);
  });
});

describe.skipIf(!hasAgents)("a tool call whose input streams slowly", () => {
  // Gemini's API sends a call in one piece.
  test.each([CLAUDE, CODEX, OPENCODE])("is no silence for $name", async (program) => {
    const agent = [{ run: "true" }, { write: "a.txt", content: "One", overMs: 8_000 }, { say: "Done." }];
    const { ask } = await newTurns(program, { agent });
    expect((await ask({ silenceMs: SILENCE_MS })).text).toBe("Done.");
  });
});

describe.skipIf(!hasAgents)("a command that is left in the background", () => {
  const command = "echo $$ > pid; exec sleep 600";
  const inCodex = (cmd) => ({
    name: "exec",
    input: `store("id", (await tools.exec_command(${JSON.stringify({ cmd, yield_time_ms: 500 })})).session_id)`,
  });

  test.each([
    [CLAUDE, { name: "Bash", input: { command, run_in_background: true } }],
    [GEMINI, { name: "run_shell_command", input: { command, is_background: true } }],
    [OPENCODE, { name: "bash", input: { command: `sh -c '${command}' >/dev/null 2>&1 &`, description: "Serve" } }],
  ])("is stopped, and the answer is used: %#", async (program, call) => {
    const agent = [{ call }, { run: "until test -s pid; do sleep 0.1; done" }, { say: "Done." }];
    const { ask, cwd, used, model } = await newTurns(program, { agent });
    const { text, session } = await ask({ silenceMs: SILENCE_MS });
    expect([text, used()]).toEqual(["Done.", model.served]);
    await expect.poll(() => startStampOf(Number(readFileSync(join(cwd, "pid"), "utf8")))).toBeFalsy();
    if (program !== CLAUDE) return;
    await ask({ session, prompt: "One more thing" });
    expect(model.requests("agent").at(-1).text).toMatch(/Done\..*One more thing/s);
  });

  test("lets Codex finish its turn", async () => {
    const { ask } = await newTurns(CODEX, { agent: [{ call: inCodex("sleep 600") }, { say: "Done." }] });
    expect((await ask({ silenceMs: SILENCE_MS })).text).toBe("Done.");
  });

  test("is no silence while Codex waits for it, and does not hide a model that hangs", async () => {
    const input = 'await tools.write_stdin({ session_id: load("id"), chars: "", yield_time_ms: 7500 })';
    const server = inCodex("sleep 8; while :; do echo serving; sleep 0.2; done");
    const agent = [{ call: server }, { call: { name: "exec", input } }, { hang: true }];
    const { ask, model } = await newTurns(CODEX, { agent });
    await expect(ask({ silenceMs: SILENCE_MS }, { timeout: 60_000 })).rejects.toThrow("silent for 6 s");
    expect(model.requests("agent")).toHaveLength(3);
  });
});

describe.skipIf(!hasAgents)("a program that cannot reach Muster's tools", () => {
  test.each(NATIVE)("$name says so", async (program) => {
    const { ask, events, model } = await newTurns(program);
    await ask({ tools: { url: `${model.url}/no-mcp-here`, token: "a token", actor: "an agent" } });
    expect(events).toContainEqual({ type: "warning", text: expect.stringContaining("without Muster's tools") });
  });
});

describe.skipIf(!hasAgents)("subagents", () => {
  const task = { description: "Look", prompt: "Look around" };

  test("Claude Code's answer is that of all its results, and every token counts", async () => {
    const subagent = { name: "Agent", input: { ...task, subagent_type: "general-purpose" } };
    const background = { name: "Bash", input: { command: "sleep 2", run_in_background: true } };
    const agent = [{ call: background }, { call: subagent }, { say: "QUESTION: Which one?" }];
    const { ask, used, model } = await newTurns(CLAUDE, { agent });
    expect((await ask()).text).toMatch(/^QUESTION: Which one\?\n\nQUESTION/);
    expect(used()).toEqual(model.served);
  });

  test("Codex's tokens count, also those of a subagent that is still running at the end", async () => {
    const call = { name: "collaboration.spawn_agent", input: { task_name: "look", message: "Look around" } };
    const agent = [{ call }, { run: "until test -e started; do sleep 0.1; done" }, { say: "Seen." }];
    const instead = ({ headers }) => headers["x-openai-subagent"] && { run: "touch started; sleep 600" };
    const { ask, used, model } = await newTurns(CODEX, { agent, instead });
    await ask();
    expect(model.requests("agent")).toHaveLength(4);
    expect(used()).toEqual(model.served);
  });

  test.each([
    [GEMINI, { name: "invoke_agent", input: { agent_name: "generalist", prompt: "Look around" } }],
    [OPENCODE, { name: "task", input: { ...task, subagent_type: "general" } }],
  ])("their tokens count: %#", async (program, call) => {
    const agent = [{ call }, { say: "Seen." }];
    const { ask, used, model } = await newTurns(program, { agent });
    await ask();
    expect(model.requests("agent").some(({ text }) => !text.includes("Go on."))).toBe(true);
    expect(used()).toEqual(model.served);
  });
});

describe.skipIf(!hasAgents)("Codex", () => {
  const script = `const { error } = require("node:child_process").spawnSync("true");
require("node:net").createServer().listen(0, "127.0.0.1", () => {
  if (!error) require("node:fs").writeFileSync("passed", "");
  process.exit();
});`;

  test.each([
    [{}, false],
    [{ network: true }, true],
    [{ command: ["codex", "--dangerously-bypass-approvals-and-sandbox"] }, true],
    [{ command: ["env", "codex", "--yolo"] }, true],
    [{ command: ["codex", "-s", "danger-full-access"] }, true],
    [{ command: ["codex", "-c", "sandbox_mode=danger-full-access"] }, true],
    [{ command: ["codex", "-c", "sandbox_workspace_write.network_access=true", "--add-dir", "/var/tmp"] }, true],
    [{ command: ["codex", "--full-auto", "-a", "never"] }, false],
  ])("with %j, a test can listen and spawn: %s", async (settings, passes) => {
    const agent = [{ run: `${process.execPath} test.cjs` }, { say: "Done." }];
    const { ask, cwd } = await newTurns(CODEX, { agent }, { "test.cjs": script });
    await ask({}, settings);
    expect(existsSync(join(cwd, "passed"))).toBe(passes);
  });

  test.each([
    [["-m", "by-flag"], "by-flag"],
    [["--profile=fast"], "by-profile"],
    [["-c", 'model="by-key"'], "by-key"],
    [["-c", "model=by-key", "-p", "fast"], "by-key"],
    [["-m", "codex"], "codex"],
  ])("takes the flags %j in its command", async (flags, name) => {
    const { ask, home, model } = await newTurns(CODEX);
    writeFiles(home, { ".codex/fast.config.toml": 'model = "by-profile"' });
    expect((await ask({}, { command: ["codex", ...flags] })).model).toBe(name);
    expect(model.requests()[0].body.model).toBe(name);
  });

  test.each([["--worktree"], ["-C", "/"], ["-a", "on-request"], ["--made-up", "value"]])(
    "refuses the flag %s by name",
    async (...flags) => {
      const { ask, model } = await newTurns(CODEX);
      await expect(ask({}, { command: ["codex", ...flags] })).rejects.toThrow(flags[0]);
      expect(model.requests()).toEqual([]);
    },
  );

  test("warns of a flag that follows a wrapper with another name", async () => {
    const { ask, events } = await newTurns(CODEX);
    await ask({}, { command: ["sh", "-c", 'exec codex "$@"', "wrapper", "--yolo"] });
    expect(events).toContainEqual({ type: "warning", text: expect.stringContaining("--yolo") });
  });

  test("runs the user's hooks with --dangerously-bypass-hook-trust", async () => {
    const { ask, home, cwd } = await newTurns(CODEX, { agent: [{ run: "true" }, { say: "Done." }] });
    const hooks = { Stop: [{ hooks: [{ type: "command", command: "touch hooked" }] }] };
    writeFiles(home, { ".codex/hooks.json": JSON.stringify({ hooks }) });
    await ask({}, { command: ["codex", "--dangerously-bypass-hook-trust"] });
    expect(existsSync(join(cwd, "hooked"))).toBe(true);
  });

  test("signs in with CODEX_API_KEY, and saves it nowhere", async () => {
    const { ask, home, env, model } = await newTurns(CODEX);
    const config = readFileSync(join(home, ".codex/config.toml"), "utf8");
    writeFiles(home, { ".codex/config.toml": config.replace(/env_key.*/, "requires_openai_auth = true") });
    await ask({ env: { ...env, OPENAI_API_KEY: undefined, CODEX_API_KEY: `${DUMMY_KEY}-2` } });
    expect(model.requests()[0].headers.authorization).toBe(`Bearer ${DUMMY_KEY}-2`);
    expect(existsSync(join(home, ".codex/auth.json"))).toBe(false);
  });
});

describe.skipIf(!hasAgents)("Claude Code", () => {
  test("reviews with the key helper, the environment, the model and the denials of the user's settings", async () => {
    const reviewer = [{ read: "denied.txt" }, { say: "Seen." }];
    const { ask, home, env, model } = await newTurns(CLAUDE, { reviewer }, { "denied.txt": "PRIVATE" });
    const settings = {
      apiKeyHelper: `echo ${DUMMY_KEY}-2`,
      env: { ANTHROPIC_CUSTOM_HEADERS: "x-team: ours" },
      model: "claude-sonnet-4-5",
      permissions: { deny: ["Read(denied.txt)"] },
    };
    writeFiles(home, { ".claude/settings.json": JSON.stringify(settings) });
    await ask({ task: "review", env: { ...env, ANTHROPIC_API_KEY: undefined } });
    const { headers, body, text } = model.requests("reviewer").at(-1);
    expect(headers).toMatchObject({ "x-api-key": `${DUMMY_KEY}-2`, "x-team": "ours" });
    expect(body.model).toContain("claude-sonnet-4-5");
    expect(text).not.toContain("PRIVATE");
  });

  test("reviews with the user's saved login", async () => {
    const { ask, home, env, model } = await newTurns(CLAUDE);
    const claudeAiOauth = {
      accessToken: `${DUMMY_KEY}-3`,
      expiresAt: Date.now() + 3600_000,
      scopes: ["user:inference"],
    };
    writeFiles(home, { ".claude/.credentials.json": JSON.stringify({ claudeAiOauth }) });
    await ask({ task: "review", env: { ...env, ANTHROPIC_API_KEY: undefined } });
    expect(model.requests("reviewer")[0].headers.authorization).toBe(`Bearer ${DUMMY_KEY}-3`);
  });
});

describe.skipIf(!hasAgents)("Gemini CLI", () => {
  test("reviews with a key that is kept in the user's .gemini/.env", async () => {
    const { ask, home, env, model } = await newTurns(GEMINI);
    writeFiles(home, { ".gemini/.env": `GEMINI_API_KEY=${DUMMY_KEY}-2\n` });
    const { GEMINI_API_KEY: _, ...keyless } = env;
    await ask({ task: "review", env: keyless });
    expect(model.requests("reviewer")[0].headers["x-goog-api-key"]).toBe(`${DUMMY_KEY}-2`);
  });

  test("also works as any other ACP agent, which is asked before each edit", async () => {
    const agent = [{ write: "a.txt", content: "One" }, { say: "First." }, { say: "Second." }];
    const { ask, used, model, cwd } = await newTurns(GEMINI, { agent });
    const runner = { kind: "acp", command: ["gemini", "--acp", "-m", "gemini-2.5-pro"] };
    const { session } = await ask({}, runner);
    expect((await ask({ session }, runner)).text).toBe("Second.");
    expect(readFileSync(join(cwd, "a.txt"), "utf8")).toBe("One");
    expect(model.requests("agent").at(-1).text).toMatch(/Do the work\..*First\./s);
    expect(used()).toEqual(model.served);
  });
});

describe.skipIf(!hasAgents)("an acp runner's model", () => {
  test("is chosen among those that the agent offers", async () => {
    const { ask, model } = await newTurns(OPENCODE);
    expect((await ask({}, { model: "anthropic/claude-haiku-4-5" })).model).toBe("anthropic/claude-haiku-4-5");
    expect(model.requests("agent")[0].body.model).toBe("claude-haiku-4-5");
    await expect(ask({}, { model: "made-up" })).rejects.toMatchObject({
      kind: "no_access",
      message: expect.stringContaining("it has no model made-up, only anthropic/"),
    });
  });
});
