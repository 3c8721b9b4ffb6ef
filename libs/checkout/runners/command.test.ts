import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { newFolder } from "../../../test/support/folder.js";
import { runTurn } from "./run-turn.js";

const PROGRAM = `cd "$(dirname "$0")" && cat > stdin && env > env; cat stdout; cat stderr >&2; exit "$(cat code)"`;

/** Runs a turn against a program that prints what it is told to, and keeps what it was given. */
function run({ output = "", stderr = "", code = 0, ...turn }, settings = {}) {
  const stdout = typeof output === "string" ? output : JSON.stringify(output);
  const folder = newFolder({ program: PROGRAM, stdout, stderr, code: String(code) });
  const read = (name) => readFileSync(join(folder, name), "utf8");
  const env = { PATH: process.env.PATH, SOME_API_KEY: "sk-very-secret", MUSTER_TOKEN: "mst_not-for-models" };
  const reply = runTurn(
    { kind: "command", command: ["sh", join(folder, "program")], ...settings },
    { task: "review", system: 'Be "fair".\n', prompt: "Review this", session: "", cwd: newFolder(), env, ...turn },
  );
  return { reply, read };
}

const fails = (setUp, failure, words) =>
  expect(run(setUp).reply).rejects.toMatchObject({
    reason: "runner_failed",
    kind: failure,
    message: expect.stringContaining(words),
  });

test("a secret that an answer quotes is masked", async () => {
  const { reply } = run({ output: { text: "The key is sk-very-secret." } });
  expect((await reply).text).toBe("The key is [SOME_API_KEY].");
});

describe("command", () => {
  test("gets the turn as JSON, and need name neither session nor model", async () => {
    const { reply, read } = run({ output: { text: "Fine", session: null }, session: "c-1" });
    expect(await reply).toEqual({ text: "Fine", session: "", model: "command" });
    expect(JSON.parse(read("stdin"))).toEqual({
      task: "review",
      system: 'Be "fair".\n',
      prompt: "Review this",
      session: "c-1",
    });
    expect(read("env")).not.toContain("mst_");
  });

  test.each([
    [{ output: { text: "Fine" }, code: 2 }, "failed", "exited with 2"],
    [{ output: "Fine" }, "failed", "JSON object"],
    [{ stderr: "Bad key sk-very-secret", code: 1 }, "failed", "Bad key [SOME_API_KEY]"],
    [{ stderr: "Come back later", code: 75 }, "rate_limited", "Come back later"],
  ])("fails: case %#", fails);

  test("that is missing is named", () =>
    expect(run({}, { command: ["no-such-runner"] }).reply).rejects.toThrow("no-such-runner cannot be started: ENOENT"));

  test("that hangs times out", () =>
    expect(run({}, { command: ["sleep", "600"], timeout: 50 }).reply).rejects.toMatchObject({
      kind: "timed_out",
    }));

  test("leaves no child behind, and need not read its input", async () => {
    const command = ["sh", "-c", `sleep 600 & echo "{\\"text\\": \\"$!\\"}"`];
    const { text: pid } = await run({ prompt: "x".repeat(1_000_000) }, { command }).reply;
    const state = () => {
      try {
        return readFileSync(`/proc/${pid}/stat`, "utf8").split(" ")[2];
      } catch {
        return "gone";
      }
    };
    await expect.poll(state).toMatch(/^(gone|Z)$/);
  });
});

test("a value that could pass for a flag starts no program", () =>
  expect(run({ session: "--dangerous" }, { kind: "claude" }).reply).rejects.toThrow("starts with a dash"));

test.each(["claude", "codex", "gemini", "acp"])("a %s runner that crashes fails with its last words", (kind) =>
  expect(
    run({ task: "implement" }, { kind, command: ["sh", "-c", "echo 429 out of luck >&2; exit 3"] }).reply,
  ).rejects.toMatchObject({
    kind: "failed",
    message: expect.stringContaining("exited with 3: 429 out of luck"),
  }),
);
