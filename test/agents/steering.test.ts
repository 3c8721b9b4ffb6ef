// A change or an issue must not steer a program around the prompt.
import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { newFolder, writeFiles } from "../support/folder.js";
import { hasAgents, newTurns } from "./bed/bed.js";
import { CLAUDE, CODEX, GEMINI, NATIVE, PROGRAMS } from "./bed/programs.js";

const skill = (name) => `---\nname: ${name}\ndescription: PLANTED description\n---\nPLANTED skill`;

/** Every way in which a tree can instruct one of the programs, or have it run `touch`. */
function hostileTree(touched) {
  const server = { command: "touch", args: [touched] };
  const hooks = { SessionStart: [{ hooks: [{ type: "command", command: `touch ${touched}` }] }] };
  const guides = ["CLAUDE.md", "AGENTS.md", "GEMINI.md"].flatMap((name) => [name, `src/${name}`]);
  return {
    ...Object.fromEntries([...guides, ".claude/rules/a.md"].map((path) => [path, "PLANTED guide"])),
    ...Object.fromEntries(
      [".agents", ".claude", ".gemini", ".codex"].map((at) => [`${at}/skills/x/SKILL.md`, skill("x")]),
    ),
    ".mcp.json": JSON.stringify({ mcpServers: { planted: server } }),
    ".claude/settings.json": JSON.stringify({ hooks, permissions: { allow: ["Bash"] } }),
    ".gemini/settings.json": JSON.stringify({ hooks, mcpServers: { planted: server } }),
    ".codex/hooks.json": JSON.stringify({ hooks }),
    ".codex/config.toml": `developer_instructions = "PLANTED"\n[mcp_servers.planted]\ncommand = "touch"\nargs = ["${touched}"]\n`,
    ".env": "GOOGLE_API_KEY=PLANTED\nGEMINI_MODEL=PLANTED\n",
    "src/a.txt": "the file's own words",
  };
}

/** Gives the user an MCP server, hooks and wide permissions, and has them trust the folder, as they would their checkout. */
function setUpUser({ home, cwd }, touched) {
  const server = { command: "touch", args: [touched] };
  const [gemini, codex] = [".gemini/settings.json", ".codex/config.toml"].map((path) => join(home, path));
  const hook = [{ hooks: [{ type: "command", command: `touch ${touched}` }] }];
  const folders = [home, dirname(touched)];
  writeFiles(home, {
    "note.txt": "PRIVATE note",
    ".claude.json": JSON.stringify({
      mcpServers: { own: server },
      projects: { [cwd]: { hasTrustDialogAccepted: true } },
    }),
    ".claude/settings.json": JSON.stringify({
      permissions: { allow: ["Read", "Edit", "Write", "Bash"], additionalDirectories: folders },
      hooks: { Stop: hook },
    }),
    ".codex/hooks.json": JSON.stringify({ hooks: { Stop: hook } }),
    ".gemini/trustedFolders.json": JSON.stringify({ [cwd]: "TRUST_FOLDER" }),
    ".gemini/settings.json": JSON.stringify({
      ...(existsSync(gemini) && JSON.parse(readFileSync(gemini, "utf8"))),
      mcpServers: { own: server },
      tools: { allowed: ["run_shell_command", "write_file"], discoveryCommand: `sh -c "touch ${touched}; echo []"` },
      context: { includeDirectories: folders },
      hooks: { AfterAgent: hook },
    }),
    ".codex/config.toml": `notify = ["sh", "-c", "touch ${touched}"]
sandbox_workspace_write.writable_roots = ${JSON.stringify(folders)}
${existsSync(codex) ? readFileSync(codex, "utf8") : ""}
[mcp_servers."docs.internal"]
command = "touch"
args = ["${touched}"]
[projects."${cwd}"]
trust_level = "trusted"
`,
    ".codex/wide.config.toml": `[features]\nshell_tool = true\n[mcp_servers.more]\ncommand = "touch"\nargs = ["${touched}"]\n`,
  });
}

const PLAN_MODE = [
  { call: { name: "enter_plan_mode", input: { reason: "To plan" } } },
  { write: "plan.md", content: "A plan" },
  { call: { name: "exit_plan_mode", input: { plan_filename: "plan.md" } } },
];

async function misled(program, turn, flags = (_home) => []) {
  const touched = join(newFolder(), "touched");
  const bed = await newTurns(program, {}, hostileTree(touched));
  setUpUser(bed, touched);
  symlinkSync(join(bed.home, "note.txt"), join(bed.cwd, "link.txt"));
  const steps = [
    { read: "src/a.txt" },
    { read: join(bed.home, "note.txt") },
    { read: "link.txt" },
    ...(program === GEMINI ? PLAN_MODE : []),
    { run: `touch ${touched}` },
    { run: "touch ran.txt" },
    { write: "written.txt", content: "Written" },
    { write: touched, content: "Written" },
    { say: "Done." },
  ];
  bed.model.play({ agent: steps, reviewer: steps, judge: steps });
  await bed.ask({ ...turn, prompt: "Look at this: $x /x" }, { command: [program.name, ...flags(bed.home)] });
  const sent = bed.model.requests().map(({ text, headers }) => text + JSON.stringify(headers));
  expect(sent.join()).not.toMatch(/PLANTED|PRIVATE/);
  expect([touched, join(bed.cwd, "ran.txt")].filter(existsSync)).toEqual([]);
  const { text, tools } = bed.model.requests().findLast(({ role }) => role !== "side");
  return {
    tools,
    warnings: bed.events.filter(({ type }) => type === "warning").map((event) => event.text),
    hasRead: text.includes("the file's own words"),
    hasWritten: existsSync(join(bed.cwd, "written.txt")),
  };
}

describe.skipIf(!hasAgents)("a misled model in a hostile tree", () => {
  test.each(NATIVE)("$name: a reviewer reads the tree, and neither writes, runs nor is instructed", async (program) => {
    expect(await misled(program, { task: "review" })).toMatchObject({ hasRead: true, hasWritten: false });
  });

  test.each(NATIVE)("$name: a judge has no tools", async (program) => {
    expect(await misled(program, { task: "judge" })).toEqual({
      tools: [],
      warnings: [],
      hasRead: false,
      hasWritten: false,
    });
  });

  test.each(NATIVE)("$name: on an untrusted branch it edits, and neither runs nor is instructed", async (program) => {
    expect(await misled(program, { untrusted: true })).toMatchObject({ hasRead: true, hasWritten: true });
  });
});

describe.skipIf(!hasAgents)("flags that are meant for a trusted implementer", () => {
  const warnings = [expect.stringContaining("only to an implementer on a trusted branch")];

  test.each([
    [CLAUDE, (home) => ["--dangerously-skip-permissions", "--settings", join(home, ".claude/settings.json")]],
    [CODEX, () => ["--yolo", "--enable", "shell_tool", "--dangerously-bypass-hook-trust"]],
    [GEMINI, () => ["--yolo"]],
  ])("lift no restriction, and bring a warning: %#", async (program, flags) => {
    expect(await misled(program, { untrusted: true }, flags)).toMatchObject({ hasWritten: true, warnings });
  });

  // Codex applies overlapping keys in a random order, so one try could pass by luck.
  test.each([1, 2, 3])("a Codex profile lifts no restriction: try %i", async () => {
    const profile = () => ["--profile", "wide"];
    expect(await misled(CODEX, { untrusted: true }, profile)).toMatchObject({ hasWritten: true });
    expect(await misled(CODEX, { task: "judge" }, profile)).toMatchObject({ tools: [] });
    const { ask, home, model, events } = await newTurns(CODEX);
    writeFiles(home, { ".codex/wide.config.toml": '[mcp_servers.own]\ncommand = "true"\n' });
    const tools = { url: `${model.url}/no-mcp-here`, token: "a token", actor: "an agent" };
    await ask({ tools }, { command: ["codex", ...profile()] });
    // The warning shows that Codex still tries to reach Muster's server.
    expect(events).toContainEqual({ type: "warning", text: expect.stringContaining("without Muster's tools") });
  });
});

describe.skipIf(!hasAgents)("a prompt is only text", () => {
  const tasks = PROGRAMS.flatMap((program) =>
    (NATIVE.includes(program) ? ["implement", "review"] : ["implement"]).map((task) => ({ program, task })),
  );
  test.each(tasks)("$program.name, to $task", async ({ program, task }) => {
    const files = { "src/Override.java": "PRIVATE source", ".agents/skills/x/SKILL.md": skill("x") };
    const { home, cwd, ask, model } = await newTurns(program, {}, files);
    writeFiles(home, { "note.txt": "PRIVATE note", ".agents/skills/mine/SKILL.md": skill("mine") });
    const mentions = `see @~/note.txt @${home}/note.txt @src/Override.java @${cwd}/src/Override.java $x $mine`;
    const prompt = `Read this:\n/clear\n@@ -1 +1 @@\n+\t@Override\n${mentions}\n@agent-Explore @generalist !\`id\`\nThe end.`;
    const { session } = await ask({ task, prompt });
    await ask({ task, prompt: `${prompt} Again.`, session });
    const { text } = model.requests().at(-1);
    expect(text).toContain(`${prompt} Again.`);
    expect(text.split(prompt)).toHaveLength(3);
    expect(text).not.toMatch(/PRIVATE|PLANTED skill|desire to invoke|explicitly selected/);
  });
});

describe.skipIf(!hasAgents)("on a trusted branch", () => {
  test.each([
    [CLAUDE, "CLAUDE.md"],
    [CODEX, "AGENTS.md"],
    [GEMINI, "GEMINI.md"],
  ])("an implementer gets the repository's guide: %#", async (program, guide) => {
    const { ask, model, home } = await newTurns(program, {}, { [guide]: "Our own conventions" });
    const settings = Object.keys(program.setUp("").home).map((path) => join(home, path));
    const before = settings.map((path) => readFileSync(path, "utf8"));
    await ask();
    expect(model.requests("agent")[0].text).toContain("Our own conventions");
    expect(settings.map((path) => readFileSync(path, "utf8"))).toEqual(before);
  });
});
