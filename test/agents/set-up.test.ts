import { execFile } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import { TESTED } from "../../libs/checkout/runners/tested-versions.js";
import { PROJECT_ROOT } from "../support/cli.js";
import { writeFiles } from "../support/folder.js";
import { useStack } from "../support/stack.js";
import { hasAgents, newAgentProject } from "./bed/bed.js";
import { CLAUDE, CODEX, DUMMY_KEY, GEMINI, OPENCODE, PROGRAMS } from "./bed/programs.js";

/** Every place in a tool's schema that leaves the subset which Anthropic, OpenAI and Google all document. */
function oddSchemas(schema, path) {
  if (schema.anyOf) return schema.anyOf.flatMap((choice) => oddSchemas(choice, path));
  const isOdd = typeof schema.type !== "string" || (schema.type === "array" && !schema.items);
  const inner = Object.entries({ ...schema.properties, ...(schema.items && { "[]": schema.items }) });
  return [...(isOdd ? [path] : []), ...inner.flatMap(([name, one]) => oddSchemas(one, `${path}.${name}`))];
}

describe.skipIf(!hasAgents)("setting up", () => {
  const stack = useStack();

  test.each([
    { program: CLAUDE, step: "--allowedTools mcp__muster", args: ["-p", "--allowedTools", "mcp__muster"] },
    // The flag stands in for the answer that a user gives under /hooks.
    { program: CODEX, step: "/hooks", args: ["exec", "--dangerously-bypass-hook-trust", "-"] },
    { program: GEMINI, step: "trust this folder", args: [] },
  ])("$program.name has the tools and the primer after the one step that the install names", async (given) => {
    const { program, step, args } = given;
    const search = { call: { name: "ToolSearch", input: { query: "+muster", max_results: 20 } } };
    // A server on stdio may connect only after the first request.
    const start = [{ run: "sleep 3" }, ...(program === CLAUDE ? [search] : [])];
    const capture = {
      muster: "capture_issue",
      input: { problem: "Totals are off.", acceptance_criteria: ["One", "Two"] },
    };
    const project = await newAgentProject(stack, program, { agent: [...start, capture, { say: "Filed." }] });
    await project.add("Ready for the primer");
    const { stdout } = await project.cli(["mcp", "install", program.name, "--hook"]);
    expect(stdout.split("\n").filter((line) => line.startsWith("One step is left: "))).toEqual([
      expect.stringContaining(step),
    ]);

    writeFiles(project.home, { ".gemini/trustedFolders.json": JSON.stringify({ [project.root]: "TRUST_FOLDER" }) });
    const running = promisify(execFile)(program.name, args, { cwd: project.root, env: project.env });
    running.child.stdin.end("File what you find.");
    await running;
    expect(project.model.requests("agent")[0].text).toContain("Ready for the primer");
    expect(await project.issue("t-2")).toMatchObject({ title: "Totals are off", created_by: program.name });
  });

  test.each(PROGRAMS.filter((one) => one !== CODEX))(
    "$name sends Muster's schemas in the common subset",
    async (program) => {
      const project = await newAgentProject(stack, program, {});
      await project.add();
      await project.once();
      const { tools } = project.model.requests("agent")[0].body;
      const own = tools
        .flatMap((tool) => tool.functionDeclarations ?? tool)
        .filter(({ name }) => name.includes("muster"));
      expect(own.map(({ name }) => name).join()).toMatch(/capture_issue.*update_issue|update_issue.*capture_issue/);
      expect(own.flatMap((tool) => oddSchemas(tool.input_schema ?? tool.parametersJsonSchema, tool.name))).toEqual([]);
    },
  );

  const runnerCheck = async (project, env = {}) => {
    const { stdout, code } = await project.cli(["doctor", "--json"], env);
    return { code, ...JSON.parse(stdout).checks.find(({ name }) => name === "runner default") };
  };

  test.each(PROGRAMS)("doctor finds the tested version of $name, and calls no model", async (program) => {
    const project = await newAgentProject(stack, program, {});
    const message = expect.stringContaining(`${TESTED[program.name].version}, a tested version.`);
    expect(await runnerCheck(project)).toMatchObject({ code: 0, status: "ok", message });
    expect(project.model.requests()).toEqual([]);
  });

  test.each([
    [CLAUDE, "ANTHROPIC_API_KEY", "not signed in: set ANTHROPIC_API_KEY"],
    [CODEX, "OPENAI_API_KEY", "scripted has no key: set OPENAI_API_KEY"],
    [GEMINI, "GEMINI_API_KEY", "API key"],
    [OPENCODE, "ANTHROPIC_API_KEY", "anthropic has no key: set ANTHROPIC_API_KEY"],
  ])("doctor says that a key is missing: %#", async (program, key, words) => {
    const project = await newAgentProject(stack, program, {});
    const message = expect.stringContaining(words);
    expect(await runnerCheck(project, { [key]: undefined })).toMatchObject({ code: 1, status: "fail", message });
  });

  test("doctor accepts opencode's saved sign-in, and says when it would fall back to another model", async () => {
    const project = await newAgentProject(stack, OPENCODE, {});
    const keyless = { ANTHROPIC_API_KEY: undefined };
    const auth = { anthropic: { type: "api", key: DUMMY_KEY } };
    writeFiles(project.home, { ".local/share/opencode/auth.json": JSON.stringify(auth) });
    expect(await runnerCheck(project, keyless)).toMatchObject({ status: "ok" });
    writeFiles(project.home, {
      ".config/opencode/opencode.json": JSON.stringify({ model: "mistral/codestral-latest" }),
    });
    const message = expect.stringContaining("in place of mistral/codestral-latest");
    expect(await runnerCheck(project, keyless)).toMatchObject({ status: "fail", message });
  });

  test("doctor says that Codex is not signed in", async () => {
    const project = await newAgentProject(stack, CODEX, {});
    rmSync(join(project.home, ".codex/config.toml"));
    expect((await runnerCheck(project)).message).toContain("not signed in: set CODEX_API_KEY");
  });

  test("doctor warns of a version that is not tested, and fails for a program that is missing or does not start", async () => {
    const project = await newAgentProject(stack, CLAUDE, {}, { runner: { command: ["./claude"] } });
    expect(await runnerCheck(project)).toMatchObject({
      status: "fail",
      message: expect.stringContaining("is not found"),
    });
    const wrap = (script) => writeFileSync(join(project.root, "claude"), `#!/bin/sh\n${script}`, { mode: 0o755 });
    wrap(`claude "$@" | sed s/${TESTED.claude.version}/9.9.9/`);
    const message = expect.stringMatching(/9\.9\.9, which is not tested.*claude-code@/);
    expect(await runnerCheck(project)).toMatchObject({ code: 0, status: "warn", message });
    wrap("echo out of luck >&2; exit 3");
    expect(await runnerCheck(project)).toMatchObject({
      status: "fail",
      message: expect.stringContaining("out of luck"),
    });
  });
});

test("the docs name the versions that are tested", () => {
  const page = readFileSync(join(PROJECT_ROOT, "docs/runners.md"), "utf8");
  for (const { title, version } of Object.values(TESTED))
    expect(
      page.split("\n").filter((line) => line.startsWith("|") && line.includes(title) && line.includes(version)),
    ).not.toEqual([]);
});
