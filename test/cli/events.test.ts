import { expect, onTestFinished, test } from "vitest";
import { startLocalStack } from "../../deploy/local/local-stack.js";
import { callGateway } from "../support/call.js";
import { cleanEnv, runCli } from "../support/cli.js";
import { newFolder } from "../support/folder.js";
import { FREE_PORTS } from "../support/stack.js";
import { startCli } from "./session.js";

test("events are paged, and followed across a restart on another port with none lost or repeated", async () => {
  const home = newFolder();
  const options = { cwd: newFolder(), env: { MUSTER_HOME: home, MUSTER_REPO: "acme/shop" } };
  const up = () =>
    startLocalStack({ env: { ...cleanEnv(), MUSTER_HOME: home, ...FREE_PORTS }, onProgress: console.error });
  let stack = await up();
  onTestFinished(() => stack.stop());
  const repository = { owner: "acme", name: "shop" };
  const create = (title) =>
    callGateway(stack.local, "TrackerService/CreateIssue", { ...repository, fields: { title } });
  await callGateway(stack.local, "AccessService/CreateRepository", { ...repository, prefix: "t" });
  await create("Before");

  expect((await runCli(["events"], options)).stdout).toMatch(/IssueCreated +admin +t-1 Before$/m);
  const [, cursor] = /--cursor (\S+)/.exec((await runCli(["events", "--limit", "1"], options)).stdout);
  const read = async (...flags) => JSON.parse((await runCli(["events", "--json", ...flags], options)).stdout).events;
  expect(await read("--cursor", cursor)).toHaveLength((await read()).length - 1);

  const { child, output, ended } = await startCli(["events", "--follow", "--json"], options);
  const titles = () =>
    output.stdout
      .split("\n")
      .slice(0, -1)
      .flatMap((line) => JSON.parse(line).issue_created?.fields.title ?? []);
  await expect.poll(titles).toEqual(["Before"]);
  await stack.stop();
  await expect.poll(() => output.stderr).toContain("Waiting for it to come back");
  stack = await up();
  await create("After");
  await expect.poll(titles).toEqual(["Before", "After"]);
  child.kill("SIGTERM");
  expect((await ended).code).toBe(0);
});
