import { execFile, execFileSync } from "node:child_process";
import { symlinkSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { transformSync } from "esbuild";
import { expect, test } from "vitest";
import { TOOLS } from "../../libs/client/mcp/server.js";
import { cleanEnv } from "../support/cli.js";
import { newFolder } from "../support/folder.js";
import { findGrpcurl } from "../support/grpcurl.js";
import { builtCli, FREE_PORTS, useStack } from "../support/stack.js";
import { findTool } from "../support/tool.js";
import { fileNameOf, mustRun, readManual } from "./pages.js";
import { shellCommands } from "./shell-commands.js";

const stack = useStack();
const pages = readManual();
const tools = { curl: await findTool("curl", "--version", { conda: "curl" }), grpcurl: await findGrpcurl() };

/** An example with anything else in it could reach beyond the test's own folder and stack, or stop that. */
const PROGRAMS = ["muster", "curl", "grpcurl", "git", "export", "echo", "cat", "source"];
const BARRED_COMMANDS = ["down", "serve", "restore", "worker"];
const END_OF_BLOCK = "=== end of block ===";

const BEADS = [
  { id: "bd-a1", title: "Move the cart to the new API", status: "open", priority: 2, issue_type: "task" },
  { id: "bd-b2", title: "Drop the old cart", status: "open", priority: 3, issue_type: "chore" },
];

test.for(pages.filter(({ blocks }) => blocks.some(mustRun)))(
  "the examples in $path run",
  async ({ path, blocks }, { skip, signal }) => {
    const running = blocks.filter(mustRun);
    const commands = running.filter(({ language }) => language === "sh").flatMap(({ code }) => shellCommands(code));
    const unsafe = commands.filter(([program, word]) => !PROGRAMS.includes(program) || BARRED_COMMANDS.includes(word));
    const elsewhere = running.flatMap(({ code }) => code.match(/\w+:\/\/(?!127\.0\.0\.1:742[01]\b)\S+/g) ?? []);
    expect([...unsafe, ...elsewhere], "put <!-- not run: why --> before the block").toEqual([]);
    if (commands.some(([program]) => program in tools && !tools[program])) skip();

    // Each page has its own `acme`, so that each starts at shop-1.
    const owner = `acme-${path.replace(/\W/g, "-").toLowerCase()}`;
    const cli = await builtCli();
    const localize = (code) =>
      code
        .replaceAll(/\bacme\b/g, owner)
        .replaceAll("127.0.0.1:7420", stack.local.grpc_address)
        .replaceAll("http://127.0.0.1:7421", stack.local.http_url)
        .replaceAll('from "muster"', `from "${pathToFileURL(join(dirname(cli), "client.js"))}"`);

    const cwd = newFolder({ ".beads/issues.jsonl": BEADS.map((issue) => `${JSON.stringify(issue)}\n`).join("") });
    const home = newFolder();
    execFileSync("git", ["init", "--quiet"], { cwd });
    symlinkSync(cli, join(home, "muster"));
    symlinkSync(process.execPath, join(home, "node"));
    if (!commands.some(([program, word]) => program === "muster" && word === "init")) {
      await stack.call("AccessService/CreateRepository", { owner, name: "shop" });
      writeFileSync(join(cwd, "muster.yaml"), `repository: ${owner}/shop\n`);
    }
    const plan = blocks.find((block) => fileNameOf(block) === "plan.yaml");
    if (plan) writeFileSync(join(cwd, "plan.yaml"), plan.code);

    const steps = running.map(({ language, code }, index) => {
      if (language === "sh") return localize(code);
      writeFileSync(join(home, `${index}.mjs`), transformSync(localize(code), { loader: "ts" }).code);
      return `node ~/${index}.mjs\n`;
    });
    const script = [
      `curl() { "${tools.curl}" --fail --silent --show-error --noproxy '*' "$@"; }\n`,
      `grpcurl() { "${tools.grpcurl}" "$@"; }\n`,
      ...steps.map((step) => `${step}echo "${END_OF_BLOCK}"\n`),
    ].join("");
    const env = {
      ...cleanEnv(),
      ...FREE_PORTS,
      ...(running.some(({ code }) => code.includes("MUSTER_TOKEN")) && {
        MUSTER_URL: stack.local.http_url,
        MUSTER_TOKEN: stack.local.token,
      }),
      MUSTER_HOME: stack.home,
      HOME: home,
      CODEX_HOME: home,
      PATH: `${home}${delimiter}${process.env.PATH}`,
    };
    const { stdout } = await promisify(execFile)("bash", ["-euo", "pipefail", "-c", script], { cwd, env, signal });

    const printed = stdout.replaceAll(owner, "acme").split(END_OF_BLOCK);
    for (const [index, block] of running.entries()) {
      const next = blocks[blocks.indexOf(block) + 1];
      if (next?.mark !== "output") continue;
      // `…` stands for what differs from run to run, or is left out.
      const parts = next.code.split("…").map((part) => part.trim().replace(/[^\w\s]/g, "\\$&"));
      expect(printed[index].trim(), next.place).toMatch(new RegExp(`^${parts.join("[^]*")}$`));
    }
  },
);

test("the manual's tool calls are accepted", async () => {
  const calls = pages
    .flatMap(({ blocks }) => blocks.filter(({ language }) => language === "json"))
    .map(({ code }) => JSON.parse(code))
    .filter((value) => value.arguments);
  expect(calls).not.toEqual([]);
  const repository = await stack.newRepository();
  for (const call of calls) {
    const { path, request } = TOOLS.find(({ listing }) => listing.name === call.name).toRpc(call.arguments, repository);
    await stack.call(path, request);
  }
});
