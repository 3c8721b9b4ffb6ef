import { exec, execFileSync } from "node:child_process";
import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { parse } from "jsonc-parser";
import { getStaticTOMLValue, parseTOML } from "toml-eslint-parser";
import { describe, expect, test } from "vitest";
import { useStack } from "../support/stack.js";
import { type Agent, launched } from "./agent.js";

const stack = useStack();

const theirJson = (servers: string) =>
  `\uFEFF{\r\n    // Ours.\r\n    "${servers}": {\r\n        "db": {"command":"db"}\r\n    },\r\n    "n": 1.0\r\n}\r\n`;

const CLIENTS = {
  claude: { file: "work/.mcp.json", servers: "mcpServers", hooks: "work/.claude/settings.local.json" },
  codex: { file: "user/.codex/config.toml", servers: "mcp_servers", hooks: "user/.codex/hooks.json" },
  gemini: { file: "work/.gemini/settings.json", servers: "mcpServers", hooks: "work/.gemini/settings.json" },
  cursor: { file: "work/.cursor/mcp.json", servers: "mcpServers", hooks: "work/.cursor/hooks.json" },
  vscode: { file: "work/.vscode/mcp.json", servers: "servers", hooks: "work/.github/hooks/muster.json" },
};

/** A user's folder and a git checkout of a new repository. */
async function machine() {
  const repository = await stack.newRepository();
  const folder = mkdtempSync(join(stack.home, "..", "it's a "));
  const [cwd, HOME] = [join(folder, "work"), join(folder, "user")];
  const path = (file: string) => join(folder, file);
  const read = (file: string) => readFileSync(path(file), "utf8");
  const write = (file: string, content: string | Buffer) => {
    mkdirSync(dirname(path(file)), { recursive: true });
    writeFileSync(path(file), content);
  };
  const git = (...args: string[]) =>
    execFileSync("git", args, { cwd, encoding: "utf8", env: { PATH: process.env.PATH, HOME } });
  write("work/muster.yaml", `repository: ${repository.owner}/${repository.name}\n`);
  git("init", "-q");
  git("add", ".");

  const run = (args: string[], env = {}) =>
    stack.cli(["mcp", "install", ...args], { cwd, env: { HOME, CODEX_HOME: undefined, ...env } });
  const install = async (args: string[], env = {}) => {
    const { code, stdout } = await run([...args, "--json"], env);
    expect(code, stdout).toBe(0);
    const installed = JSON.parse(stdout);
    return { ...installed, token: JSON.parse(readFileSync(installed.token_file, "utf8")).token };
  };
  const entry = (client: string) => {
    const { file, servers } = CLIENTS[client];
    const text = read(file).replace(/^\uFEFF/, "");
    return (file.endsWith(".toml") ? getStaticTOMLValue(parseTOML(text)) : parse(text))[servers].muster;
  };
  /** Starts the configured command as a desktop program would: with none of the shell's settings. */
  const launch = (client: string, { PATH = "/nowhere", from = cwd, env = {} } = {}) => {
    const { command, args } = entry(client);
    const filled = args.map((arg: string) => arg.replace(/^\$\{workspaceFolder}$/, cwd));
    return launched({ command, args: filled, cwd: from, env: { HOME, PATH, ...env } });
  };
  return { repository, cwd, HOME, path, read, write, git, run, install, entry, launch };
}

/** Files an issue, which an installed entry answers in the compact form, and returns who is recorded as its author. */
async function authorOfCapture(call: Agent["call"]): Promise<string> {
  const { issue } = await call("capture_issue", { problem: "Works" });
  expect(issue).toEqual({ id: "t-1", title: "Works", status: "open", ready: true, version: 1 });
  return (await call("get_issue", { id: issue.id })).issue.created_by;
}

describe.each(Object.keys(CLIENTS))("%s", (client) => {
  const { file, servers, hooks } = CLIENTS[client];

  test("keeps the configuration, and launches as an agent that can write to this repository alone", async () => {
    const { repository, read, write, git, install, launch } = await machine();
    const before = client === "codex" ? '\uFEFF# Ours.\r\n[mcp_servers.db]\r\ncommand = "db"\r\n' : theirJson(servers);
    write(file, before);
    const { token, token_file } = await install([client]);

    const after = read(file);
    const cut = client === "codex" ? before.length : before.indexOf('"db"}') + 5;
    expect(after.startsWith(before.slice(0, cut)) && after.endsWith(before.slice(cut))).toBe(true);
    expect(after).not.toMatch(/[^\r]\n/);
    expect(after).not.toContain(token);
    expect(after).not.toContain(stack.local.token);
    expect(statSync(token_file).mode & 0o777).toBe(0o600);
    expect(git("status", "--porcelain")).toBe("A  muster.yaml\n");
    expect(await stack.call("AccessService/GetCaller", {}, { token })).toMatchObject({
      account: { name: client, kind: "agent", admin: false },
      info: { role: "write", repositories: [`acme/${repository.name}`] },
    });

    const { call, refusal } = await launch(client, { env: { MUSTER_TOKEN: stack.local.token } });
    expect(await authorOfCapture(call)).toBe(client);
    expect(await refusal("list_issues", await stack.newRepository())).toMatch(/^repository_not_found: /);

    expect(await install([client])).toMatchObject({ token, files: [{ changed: false }] });
    expect(read(file)).toBe(after);
  });

  test("--hook adds one hook, which prints prime in the client's form", async () => {
    const { repository, cwd, read, run, install } = await machine();
    await stack.call("TrackerService/CreateIssue", { ...repository, fields: { title: "Waiting for you" } });
    expect((await run([client])).stdout).toContain(`muster mcp install ${client} --hook`);
    await install([client, "--hook"]);
    await install([client, "--hook"]);

    const [hook, ...more] = JSON.parse(read(hooks)).hooks[client === "cursor" ? "sessionStart" : "SessionStart"];
    expect(more).toEqual([]);
    const { command } = ["cursor", "vscode"].includes(client) ? hook : hook.hooks[0];
    const additionalContext = expect.stringContaining("Waiting for you");
    expect(JSON.parse(await shell(command, cwd))).toEqual(
      client === "cursor"
        ? { additional_context: additionalContext }
        : { hookSpecificOutput: { hookEventName: "SessionStart", additionalContext } },
    );
  });

  test("a file that cannot be read is refused by its line, and nothing is made", async () => {
    const { repository, read, write, run } = await machine();
    write(file, "\n<<<<<<< HEAD\n");
    const { code, stderr } = await run([client]);
    expect([code, stderr]).toEqual([1, expect.stringContaining(`${file.replace(/^\w+/, "")}, line 2`)]);
    expect(read(file)).toBe("\n<<<<<<< HEAD\n");
    const { members } = await stack.call("AccessService/ListMembers", repository);
    expect(members.map(({ account }) => account)).not.toContain(client);
  });
});

test.each(["claude", "cursor"])(
  "a file of %s that git tracks gets an entry with no path of this machine",
  async (client) => {
    const { path, read, write, git, install, launch, HOME } = await machine();
    write(CLIENTS[client].file, theirJson("mcpServers"));
    git("add", ".");
    await install([client]);
    expect(read(CLIENTS[client].file)).not.toMatch(/"\/|muster\.c?js/);

    mkdirSync(HOME);
    mkdirSync(path("work/src"));
    const { call } = await launch(client, {
      PATH: process.env.PATH,
      from: client === "cursor" ? HOME : path("work/src"),
    });
    expect(await authorOfCapture(call)).toBe(client);
  },
);

test("--shared turns an ignored file into one to commit, for good, and leaves the personal hook file ignored", async () => {
  const { git, install, entry } = await machine();
  await install(["Claude Code"]);
  await install(["claude-code", "--shared", "--hook"]);
  expect((await install(["claude", "--hook"])).files).toMatchObject([
    { changed: false, shared: true },
    { changed: false, shared: false },
  ]);
  expect(entry("claude").command).toBe("git");
  expect(git("status", "--porcelain")).toBe("A  muster.yaml\n?? .mcp.json\n");
});

test("a linked, private, UTF-16 file stays all three", async () => {
  const { path, write, install } = await machine();
  write("user/dotfile", Buffer.from('\uFEFF{"note": "né"}', "utf16le"));
  chmodSync(path("user/dotfile"), 0o600);
  symlinkSync(path("user/dotfile"), path("work/.mcp.json"));
  await install(["claude"]);
  expect(lstatSync(path("work/.mcp.json")).isSymbolicLink()).toBe(true);
  expect(statSync(path("user/dotfile")).mode & 0o777).toBe(0o600);
  expect(readFileSync(path("user/dotfile"), "utf16le")).toMatch(/^\uFEFF\{"note": "né",\s+"mcpServers"/);
});

test("a faulty hook file stops the whole install", async () => {
  const { path, write, run } = await machine();
  write(CLIENTS.claude.hooks, '{"hooks": 3}');
  expect((await run(["claude", "--hook"])).code).toBe(1);
  expect(existsSync(path(CLIENTS.claude.file))).toBe(false);
});

test("without its token the agent is told to install, and does not become the administrator", async () => {
  const { install, launch } = await machine();
  rmSync((await install(["claude"])).token_file);
  expect(await (await launch("claude")).refusal("prime")).toMatch(/^unauthenticated: .*muster mcp install claude/);
});

test("a revoked token is replaced", async () => {
  const { install, launch } = await machine();
  await stack.call("AccessService/RevokeToken", { token: (await install(["claude"])).token });
  await install(["claude"]);
  expect((await (await launch("claude")).call("list_issues")).total).toBe(0);
});

test("Codex's one entry serves each checkout with its own token, and its hook is silent elsewhere", async () => {
  const [first, second] = [await machine(), await machine()];
  await first.install(["codex", "--hook"]);
  await second.install(["codex"], { HOME: first.HOME });
  for (const { cwd, repository } of [first, second]) {
    const { call } = await first.launch("codex", { from: cwd });
    expect((await call("capture_issue", { problem: "Here" })).repository).toBe(`acme/${repository.name}`);
  }
  const { command } = JSON.parse(first.read(CLIENTS.codex.hooks)).hooks.SessionStart[0].hooks[0];
  expect(JSON.parse(await shell(command, first.HOME))).toEqual({});
});

test("a member of a team's server gets a narrowed token of their own account, and a reader gets none", async () => {
  const { repository, path, run, install, launch } = await machine();
  const as = ({ token }) => ({
    MUSTER_URL: stack.local.http_url,
    MUSTER_TOKEN: token,
    MUSTER_HOME: path("user/muster"),
  });
  expect(await run(["gemini"], as(await stack.newAccount(repository, "read")))).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("write role"),
  });

  const member = await stack.newAccount(repository, "maintain");
  const { token } = await install(["gemini"], as(member));
  expect((await stack.call("AccessService/GetRepository", repository, { token })).repository.role).toBe("write");
  expect(await authorOfCapture((await launch("gemini")).call)).toBe(member.account);
});

test("the administrator's account is not given to an agent, and an unknown client is wrong usage", async () => {
  const { run } = await machine();
  expect(await run(["claude", "--account", "admin"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("administrator"),
  });
  expect(await run(["emacs"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("claude, codex, gemini, cursor, vscode"),
  });
});

async function shell(command: string, cwd: string) {
  return (await promisify(exec)(command, { cwd, env: { PATH: "/nowhere" } })).stdout;
}
