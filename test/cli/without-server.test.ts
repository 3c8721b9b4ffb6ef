import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { builtCli, cleanEnv, runCli } from "../support/cli.js";
import { newFolder } from "../support/folder.js";
import { sparePort } from "../support/ports.js";

const run = (args, files = {}, env = {}) => {
  const folder = newFolder(files);
  return runCli(args, { cwd: folder, env: { MUSTER_HOME: folder, ...env } });
};

const addressOfStoppedServer = async () => `http://127.0.0.1:${await sparePort()}`;

test("a stack that is not running is one sentence and the exit code 3", async () => {
  const leftBehind = { "local.json": JSON.stringify({ http_url: await addressOfStoppedServer(), token: "x" }) };
  for (const files of [{}, leftBehind]) {
    expect(await run(["ready", "--repo", "a/b"], files)).toEqual({
      code: 3,
      stdout: "",
      stderr: "error: Muster is not running: start it with `muster up`, or set MUSTER_URL to a server's address.\n",
    });
  }
});

test.each([["list"], ["events", "--follow"], ["export", "-o", "out", "--watch"]])(
  "%s names a MUSTER_URL that does not answer",
  async (...args) => {
    const url = await addressOfStoppedServer();
    const { code, stdout, stderr } = await run([...args, "--repo", "a/b", "--json"], {}, { MUSTER_URL: url });
    expect([code, stderr]).toEqual([3, ""]);
    expect(JSON.parse(stdout)).toEqual({ error: { reason: "unavailable", message: expect.stringContaining(url) } });
  },
);

test.each([
  ["frobnicate", "invalid_argument"],
  ["list --limit ten", "invalid_argument"],
  ["list", "invalid_repository"],
  ["init", "invalid_repository"],
  ["update t-1 --repo a/b", "invalid_argument"],
  ["create x --repo a/b --metadata {", "invalid_argument"],
  ["create x --repo a/b -d y --body-file z", "invalid_argument"],
  ["export --watch --repo a/b", "invalid_argument"],
  ["config set colour red --repo a/b", "invalid_argument"],
  ["completion csh", "invalid_argument"],
])("%s is wrong usage, also in JSON", async (line, reason) => {
  const [plain, json] = await Promise.all([run(line.split(" ")), run([...line.split(" "), "--json"])]);
  const { error } = JSON.parse(json.stdout);
  expect([json.code, json.stderr, error.reason]).toEqual([2, "", reason]);
  expect(plain).toEqual({ code: 2, stdout: "", stderr: `error: ${error.message}\n` });
});

test("what was typed is harmless in an error", async () => {
  expect((await run(["\x1b[2J\u202e"])).stderr).toContain("Unknown command '\\u001b[2J\\u202e'");
});

test("help and the version need no server, and have a JSON form", async () => {
  expect(await run([])).toMatchObject({ code: 0, stdout: expect.stringMatching(/^Stack\n {2}up /m) });
  expect(JSON.parse((await run(["--version", "--json"])).stdout)).toEqual({ version: expect.stringMatching(/^\d+\./) });
  expect(JSON.parse((await run(["--json", "ready", "--help"])).stdout).help).toContain("--order");
});

test.each([
  ["names only the repository", "repository: acme/shop\n", 0],
  ["has been read before", "repository: acme/shop\nkeys: []\n", 1],
])("an everyday command loads no package where muster.yaml %s", async (_, settings, before) => {
  const cwd = newFolder({ ".git": "", "muster.yaml": settings });
  const env = { MUSTER_HOME: cwd, MUSTER_URL: await addressOfStoppedServer() };
  if (before) await runCli(["ready"], { cwd, env });
  expect((await runCli(["ready"], { cwd, env: { ...env, NODE_V8_COVERAGE: join(cwd, "loaded") } })).code).toBe(3);
  const loaded = execFileSync("sh", ["-c", "cat loaded/*"], { cwd, encoding: "utf8", maxBuffer: 1e8 });
  expect(loaded).toContain("dist/muster.cjs");
  expect(loaded.match(/node_modules\/[\w@-]+(?=[^"]*","functions")|dist\/muster\.js|undici/g)).toBeNull();
});

test("this Node takes the code that the build has compiled", async () => {
  const [name] = /chunks\/everyday-\w+\.cjs/.exec(readFileSync(await builtCli(), "utf8"));
  const bundle = join(await builtCli(), "..", name);
  const check = `const { readFileSync: read } = require("fs"), [, path] = process.argv;
    new (require("vm").Script)(read(path, "utf8"), { cachedData: read(path + ".compiled") }).cachedDataRejected`;
  expect(execFileSync(process.execPath, ["--print", check, bundle], { encoding: "utf8" })).toBe("false\n");
});

describe("completion in bash", () => {
  test.each([
    ["rea", ["ready"]],
    ["do", ["down", "doctor"]],
    ["dep ", ["add", "rm"]],
    ["--repo a/b --json token cr", ["create"]],
    ["claim --w", ["--wait", "--words"]],
    ["dep add x y --ty", ["--type"]],
    ["list --status ", ["open", "in_progress", "closed"]],
    ["graph --format = m", ["mermaid"]],
    ["completion z", ["zsh"]],
    ["import my", ["my issues.jsonl"]],
    ["export -o ", ["my issues.jsonl"]],
    ["show ", []],
  ])("muster %s", async (line, offers) => {
    const script = `source <("$NODE" "$CLI" completion bash)
      COMP_WORDS=(muster "$@"); COMP_CWORD=$#
      $(complete -p muster | cut -d' ' -f3)
      printf '%s\\n' "\${COMPREPLY[@]}"`;
    const printed = execFileSync("bash", ["-c", script, "bash", ...line.split(" ")], {
      cwd: newFolder({ "my issues.jsonl": "" }),
      env: { ...cleanEnv(), NODE: process.execPath, CLI: await builtCli() },
      encoding: "utf8",
    });
    expect(printed.split("\n").filter(Boolean)).toEqual(offers);
  });
});
