import { execFile, spawn } from "node:child_process";
import { delimiter, dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { PROJECT_ROOT } from "../support/cli.js";
import { newFolder } from "../support/folder.js";
import { useStack } from "../support/stack.js";
import { findTool } from "../support/tool.js";
import { readPage } from "./pages.js";

const stack = useStack();
const compiler = await findTool("python-grpc-tools-protoc", "--version", { conda: "grpcio-tools grpcio-status" }, [
  "python",
]);

test.skipIf(!compiler)("the Python page's stubs and programs claim, close and watch an issue", async () => {
  const { blocks } = readPage("docs/python.md");
  const programs = blocks
    .filter(({ language }) => language === "python")
    .map(({ code }) => [/^# (\S+)/.exec(code)[1], code.replace("127.0.0.1:7420", stack.local.grpc_address)]);
  const cwd = newFolder(Object.fromEntries(programs));
  const PATH = [dirname(compiler), "/usr/bin", "/bin"].join(delimiter);
  const env = { PATH, PROTO: join(PROJECT_ROOT, "proto"), MUSTER_TOKEN: stack.local.token };
  const run = (command: string) => promisify(execFile)("sh", ["-ec", command], { cwd, env });
  await run(blocks.find(({ code }) => code.includes("grpc_tools.protoc")).code);

  await expect(run("python claim.py")).rejects.toThrow(/^REPOSITORY_NOT_FOUND: The repository does not exist/m);
  const shop = { owner: "acme", name: "shop" };
  await stack.call("AccessService/CreateRepository", shop);
  await stack.call("TrackerService/CreateIssue", { ...shop, fields: { title: "Add coupons" } });

  const watcher = spawn("python", ["watch.py"], { cwd, env, stdio: ["ignore", "pipe", "inherit"] });
  onTestFinished(() => void watcher.kill());
  const lines: string[] = [];
  createInterface(watcher.stdout).on("line", (line) => lines.push(line.trim()));
  await expect.poll(() => lines).toContain("IssueCreated");
  expect((await run("python claim.py")).stdout).toBe("Claimed shop-1 Add coupons\nIt is closed\n");
  await expect.poll(() => lines).toContain("IssueClosed shop-1");
});
