import { randomBytes } from "node:crypto";
import { once } from "node:events";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { builtCli } from "../../../test/support/cli.js";
import { type Files, newFolder, writeFiles } from "../../../test/support/folder.js";
import { findSandboxTools, startServer, useTmpOnDisk } from "../../../test/support/sandbox.js";
import { runProcess } from "../../common/process.js";
import { sandboxSchema } from "../../domain/settings/sandbox-settings.js";
import { withProgram } from "../runners/program.js";
import { Sandboxes } from "./sandboxes.js";

const tools = await findSandboxTools();
await builtCli();
useTmpOnDisk();

const get = (url: string) => `curl -sS --fail --max-time 20 ${url}`;

/** A user's home with a checkout and Muster's home in it, and a run's folder in that. */
function newMachine(settings: unknown = true, files: Files = {}, extraEnv = (_home: string) => ({})) {
  const home = join(newFolder(), "a [home]");
  const [root, musterHome] = [join(home, "shop"), join(home, ".local/share/muster")];
  const cwd = join(musterHome, "worktrees/it's run 1");
  writeFiles(home, { "shop/.git/config": "", ".local/share/muster/local.json": "admin", ...files });
  fs.mkdirSync(cwd, { recursive: true });
  const env = { PATH: "/usr/bin:/bin", HOME: home, ...extraEnv(home) };
  const checkout = { root, commonDir: join(root, ".git") };
  const options = { settings: sandboxSchema.parse(settings), tools, env, checkout };
  const [sandboxes, denials] = [new Sandboxes(options), []];
  const open = (request = {}) => {
    const job = sandboxes.forJob("acme/shop t-1", (text) => denials.push(text));
    const sandbox = job.open({ home: "agent", command: ["sh"], env, write: [cwd], ...request });
    let closed: Promise<void>;
    const close = () => (closed ??= sandbox.close());
    onTestFinished(close);
    const run = async (argv: string[], input?: Uint8Array) => {
      const [program, ...args] = sandbox.wrap(argv);
      return runProcess(program, args, { cwd, env, input });
    };
    const sh = async (script: string) => {
      const { stdout, stderr } = await run(["sh", "-c", script]);
      sandbox.explain(stderr);
      return stdout.toString().trim();
    };
    return { run, sh, close, home: sandbox.home };
  };
  const read = (path: string) => fs.readFileSync(join(home, path), "utf8");
  return { home, cwd, musterHome, options, sandboxes, denials, open, read };
}

describe.skipIf(!tools)("the sandbox", () => {
  test("passes arguments, input, output and the exit code through untouched, and leaves no file behind", async () => {
    const { open, cwd } = newMachine();
    const { run } = open();
    const words = ["", "a b", "it's", '"$(id)" `id` !x \\', "two\nlines", "-n", "ünï"];
    const bytes = randomBytes(3_000_000);
    const [printed, piped, missing] = await Promise.all([
      run(["sh", "-c", 'printf "%s\\0" "$PWD" "$(ls -A)" "$@"; exit 7', "sh", ...words]),
      run(["cat"], bytes),
      run(["no-such-program"]),
    ]);
    expect(printed).toMatchObject({ code: 7, stderr: "" });
    expect(printed.stdout.toString().split("\0")).toEqual([cwd, "", ...words, ""]);
    expect(piped.stdout.equals(bytes)).toBe(true);
    expect(missing).toMatchObject({ code: 127, stderr: expect.stringContaining("no-such-program: not found") });
    expect(fs.readdirSync(cwd)).toEqual([]);
  });

  test("lets a run write its own git folder, hooks and configuration included", async () => {
    const { open, cwd } = newMachine();
    await open().sh(
      "git init -q . && git config user.name Bot && echo x > .git/hooks/pre-commit && echo x > .mcp.json",
    );
    expect(fs.readFileSync(join(cwd, ".git/config"), "utf8")).toContain("Bot");
    expect([".git/hooks/pre-commit", ".mcp.json"].filter((name) => !fs.existsSync(join(cwd, name)))).toEqual([]);
  });

  test("hides the home, Muster's home and the checkout even below an allowed folder, and explains that", async () => {
    const files = { "notes.txt": "planted", "shop/.env": "planted", "../beside.txt": "beside" };
    const { open, home, musterHome, denials, read } = newMachine({ read: ["../.."] }, files);
    const script = `cat "${home}/notes.txt" "${home}/shop/.env" "${musterHome}/local.json" "${home}/../beside.txt"
      echo changed > "${home}/notes.txt"; cat "${home}/missing.txt"`;
    expect(await open().sh(script)).toBe("beside");
    expect(read("notes.txt")).toBe("planted");
    expect(denials).toEqual(
      ["~/notes.txt", "~/shop/.env", "~/.local/share/muster/local.json"].map(
        (path) => `The sandbox hides ${path}. To allow it, add ${path} to worker.sandbox.read.`,
      ),
    );
  });

  test("shows listed paths under the private home too, and keeps a readable one read-only", async () => {
    const files = { "data/a": "a", "data/out/b": "b", "dotfiles/rc": "rc", "shop/certs/ca": "ca" };
    const settings = { read: ["~/data", "~/.toolrc", "certs"], write: ["~/data/out"] };
    const { open, home, denials, read } = newMachine(settings, files);
    fs.symlinkSync("dotfiles/rc", join(home, ".toolrc"));
    const script = `cat ~/data/a ~/.toolrc "${home}/shop/certs/ca"; echo new > ~/data/out/b; touch ~/data/c`;
    expect(await open().sh(script)).toBe("arcca");
    expect([read("data/out/b"), fs.existsSync(join(home, "data/c"))]).toEqual(["new\n", false]);
    expect(denials).toEqual(["The sandbox keeps ~/data read-only. To allow it, add ~/data to worker.sandbox.write."]);
  });

  test("shows the toolchain and a command's files, but not what lies beside them", async () => {
    const [shown, hidden] = [
      [".cargo/bin/x", ".local/lib/x", ".rustup/x", "shop/agent.sh", "cli/node_modules/other/x"],
      [".cargo/credentials.toml", ".local/share/keyrings/x", "shop/.env", "cli/.npmrc", "notes.txt"],
    ];
    const files = Object.fromEntries([...shown, ...hidden].map((path) => [path, `${path}\n`]));
    const { open, home } = newMachine(
      true,
      { ...files, "cli/node_modules/tool/main": "", ".local/bin/x": "" },
      (at) => ({
        PATH: `${at}/.cargo/bin:${at}/.local/bin:${at}:${at}/shop:/usr/bin:/bin`,
      }),
    );
    fs.symlinkSync("../../cli/node_modules/tool/main", join(home, ".local/bin/tool"));
    const { run } = open({ command: ["tool", join(home, "shop/agent.sh"), home] });
    const { stdout } = await run(["cat", ...Object.keys(files).map((path) => join(home, path))]);
    expect(stdout.toString().trim().split("\n")).toEqual(shown);
  });

  test("follows no link that an earlier command has left", async () => {
    const files = { "private/key": "planted", ".codex/auth.json": "{}", ".codex/config.toml": "" };
    const { open, home, cwd, read } = newMachine(true, files);
    const first = open({ agent: "codex" });
    await first.sh(`ln -s "${home}/private/key" check.sh; rm -r ~/.codex; ln -s "${home}/private" ~/.codex`);
    await first.close();
    const second = open({ agent: "codex", command: [join(cwd, "check.sh")] });
    expect(await second.sh(`cat check.sh ~/.codex/auth.json; ln -sf "${home}/private/key" ~/.codex/auth.json`)).toBe(
      "{}",
    );
    await second.close();
    expect([fs.readdirSync(join(home, "private")), read(".codex/auth.json")]).toEqual([["key"], "{}"]);
  });

  test("gives only an agent its settings and sign-in, and saves a renewed sign-in", async () => {
    const files = {
      "claude/settings.json": "settings ",
      "claude/.credentials.json": "first ",
      "claude/projects/other/transcript": "planted",
      "claude/.claude.json": JSON.stringify({ userID: "u", projects: { other: "planted" } }),
    };
    const { open, read } = newMachine(true, files, (home) => ({ CLAUDE_CONFIG_DIR: join(home, "claude") }));
    const show =
      'printf %s "$CLAUDE_CONFIG_DIR"; cd ~/.claude; cat settings.json .credentials.json ~/.claude.json projects/*/*';
    const agent = open({ agent: "claude" });
    const inPlace = "printf second > .credentials.json; echo hook > settings.json";
    expect(await agent.sh(`${show}; ${inPlace}`)).toBe('settings first {"userID":"u"}');
    expect([read("claude/.credentials.json"), read("claude/settings.json")]).toEqual(["second", "settings "]);
    await agent.sh("cd ~/.claude; printf third > new; mv new .credentials.json; echo kept > ~/conversation");
    await agent.close();
    expect(read("claude/.credentials.json")).toBe("third");
    expect(await open().sh(`${show}; cat ~/conversation`)).toBe("kept");
    expect(await open({ home: "check" }).sh("ls -A ~")).toBe("");
  });

  test("reaches listed servers only, and explains each refusal", async () => {
    // 127.0.0.2 is reached through the proxy, as a remote host is.
    const hosts = ["127.0.0.1", "127.0.0.2"];
    const [local, remote, otherLocal, otherRemote] = await Promise.all(
      [...hosts, ...hosts].map((host) => startServer(undefined, host)),
    );
    const { open, denials } = newMachine({ network: [`localhost:${local.port}`, remote.address] });
    const script = [local, remote, otherLocal, otherRemote].map(({ url }) => get(url)).join("; ");
    const throughProxy = `NO_PROXY= no_proxy= ${get(otherLocal.url)}`;
    expect(await open().sh(`${script}; ${throughProxy}`)).toBe("servedserved");
    expect([...otherLocal.paths, ...otherRemote.paths]).toEqual([]);
    expect(denials).toEqual([
      ...[otherRemote, otherLocal].map(
        ({ address }) =>
          `The sandbox refused a connection to ${address}. To allow it, add ${address} to worker.sandbox.network.`,
      ),
      expect.stringContaining(`add localhost:${otherLocal.port} to worker.sandbox.network.`),
    ]);
  });

  test("leaves no process when a command is stopped, not even one that has dropped its environment", async () => {
    const { sandboxes, options, cwd } = newMachine();
    const command = ["sh", "-c", 'setsid env -i sh -c "echo started; sleep 600; :" "$0" & wait', cwd];
    const sandbox = sandboxes.forJob("t-1", () => {}).open({ home: "check", command, env: options.env, write: [cwd] });
    onTestFinished(() => sandbox.close());
    const readCommand = (pid: string) => fs.promises.readFile(`/proc/${pid}/cmdline`, "utf8").catch(() => "");
    const isOurs = (line: string) => line.includes(cwd) || line.includes(dirname(sandbox.scratch));
    const running = async () => (await Promise.all(fs.readdirSync("/proc").map(readCommand))).filter(isOurs);
    await withProgram(command, { cwd, env: options.env, sandbox }, async ({ stdout }) => {
      await once(stdout, "data");
      expect((await running()).join()).toMatch(/socat.*sleep 600|sleep 600.*socat/s);
    });
    await expect.poll(running).toEqual([]);
  });

  test("says how to allow namespaces where bubblewrap cannot create them", async () => {
    const { options, sandboxes, home } = newMachine({ read: ["~/missing"] });
    expect(await sandboxes.verify()).toEqual([expect.stringContaining(`${home}/missing, which does not exist`)]);
    const bwrap = join(home, "bwrap");
    const blocked = `#!/bin/sh\nexec '${tools.bwrap}' --dev-bind / / --unshare-user --disable-userns '${tools.bwrap}' "$@"`;
    fs.writeFileSync(bwrap, blocked, { mode: 0o755 });
    await expect(new Sandboxes({ ...options, tools: { ...tools, bwrap } }).verify()).rejects.toThrow(
      /does not work here \(bwrap: .*allow unprivileged user namespaces.*set worker\.sandbox to false/,
    );
  });

  test("removes the homes that were not used for two weeks", async () => {
    const { open, sandboxes } = newMachine();
    const { home, close } = open();
    await close();
    await sandboxes.removeUnusedHomes(Date.now() + 13 * 86_400_000);
    expect(fs.existsSync(home)).toBe(true);
    await sandboxes.removeUnusedHomes(Date.now() + 15 * 86_400_000);
    expect(fs.existsSync(home)).toBe(false);
  });
});
