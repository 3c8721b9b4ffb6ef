import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { isRunning, type Role, recordedProcesses } from "../../deploy/local/home/processes.js";
import type { LocalFile } from "../../libs/client/local-file.js";
import { type CallOptions, callGateway } from "../support/call.js";
import { type CliResult, runCli, spawnCli } from "../support/cli.js";
import { newFolder } from "../support/folder.js";
import { FREE_PORTS } from "../support/stack.js";

export const SHOP = { owner: "acme", name: "shop" };

/** A home that does not exist yet, for driving through the CLI. Whatever runs in it is stopped after the test. */
export function newHome(settings: NodeJS.ProcessEnv = {}, name = "home") {
  const folder = newFolder();
  const path = join(folder, name);
  const options = (env?: NodeJS.ProcessEnv) => ({
    cwd: folder,
    env: { MUSTER_HOME: path, ...FREE_PORTS, ...settings, ...env },
  });
  const cli = (args: string[], env?: NodeJS.ProcessEnv) => runCli(args, options(env));
  const local = (): LocalFile => JSON.parse(readFileSync(join(path, "local.json"), "utf8"));
  const running = () => recordedProcesses(path).filter(isRunning);
  onTestFinished(async () => void (await cli(["down"])));
  return {
    folder,
    path,
    cli,
    local,
    running,
    hasLocalFile: () => existsSync(join(path, "local.json")),
    spawn: (args: string[], env?: NodeJS.ProcessEnv) => spawnCli(args, options(env)),
    call: (method: string, request?: unknown, call?: CallOptions) => callGateway(local(), method, request, call),
    async up(env?: NodeJS.ProcessEnv) {
      const result = await cli(["up", "--detach"], env);
      expect(result.code, result.stderr).toBe(0);
      return result;
    },
    /** `kill -9`. It waits until they have gone. */
    async kill(...roles: Role[]) {
      const victims = running().filter(({ kind }) => roles.includes(kind));
      expect(victims).toHaveLength(roles.length);
      for (const { pid } of victims) process.kill(pid, "SIGKILL");
      await expect.poll(() => victims.filter(isRunning)).toEqual([]);
    },
  };
}

/** A loopback port that stays in use until the test ends. */
export async function occupyPort(): Promise<string> {
  const server = createServer().listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  return String((server.address() as AddressInfo).port);
}

export function expectOneSentence({ code, stdout, stderr }: CliResult, exitCode: number, words: RegExp): void {
  expect(stderr).toMatch(/^error: [^\n]+\.\n$/);
  expect(stderr).toMatch(words);
  expect({ code, stdout }).toEqual({ code: exitCode, stdout: "" });
}
