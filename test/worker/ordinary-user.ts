import { cpSync, existsSync, mkdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { expect } from "vitest";
import { cacheFolder } from "../../deploy/local/programs/find-program.js";
import { runOrThrow } from "../../deploy/local/programs/run-program.js";
import { runProcess } from "../../libs/common/process.js";
import type { Json } from "../support/call.js";
import { builtCli, PROJECT_ROOT } from "../support/cli.js";
import type { Stack } from "../support/stack.js";
import type { newProject } from "./project.js";

const IS_ROOT = process.getuid() === 0;
const NOBODY = IS_ROOT ? { uid: 65534, gid: 65534 } : {};

/** The `muster` command. It is copied if this checkout or Node is in a folder that only root can enter. */
async function musterCommand(): Promise<string[]> {
  const command = [process.execPath, await builtCli()];
  if ((await runProcess(command[0], [command[1], "--version"], { ...NOBODY, cwd: "/" })).code === 0) return command;
  const copy = join(tmpdir(), "muster-copy");
  if (!existsSync(copy)) {
    const own = ["dist", "proto", "package.json", "node_modules"].map((name) => join(PROJECT_ROOT, name));
    for (const path of [process.execPath, ...own])
      cpSync(path, join(copy, basename(path)), { recursive: true, verbatimSymlinks: true });
  }
  return [join(copy, basename(process.execPath)), join(copy, "dist/muster.cjs")];
}

/**
 * Runs a project's worker as a user who is not root. That user owns `home`, with Muster's home and the local stack's
 * `local.json` in it, so no permission of the file system hides them from the worker's commands.
 */
export async function asOrdinaryUser(stack: Stack, project: Awaited<ReturnType<typeof newProject>>, home: string) {
  const musterHome = join(home, ".local/share/muster");
  mkdirSync(musterHome, { recursive: true });
  cpSync(join(stack.home, "local.json"), join(musterHome, "local.json"));
  const [node, cli] = await musterCommand();
  const chown = (owner: string) => IS_ROOT && runOrThrow("chown", ["-R", owner, project.folder, home]);

  /** Returns the run, with its log. */
  async function once(more: NodeJS.ProcessEnv = {}): Promise<Json> {
    const env = {
      ...project.env,
      HOME: home,
      MUSTER_HOME: musterHome,
      MUSTER_CACHE: cacheFolder(process.env),
      ...more,
    };
    const options = { ...NOBODY, cwd: project.root, env };
    const { code, stdout, stderr } = await runProcess(node, [cli, "worker", "--once", "--json"], options);
    expect(code, stdout + stderr).toBe(0);
    return (await project.call("FleetService/GetRun", { id: JSON.parse(stdout.toString()).run.id })).run;
  }
  /** The project's folders belong to the user for as long as `use` runs. */
  async function withFolders<Value>(use: () => Promise<Value>): Promise<Value> {
    await chown("65534:65534");
    return use().finally(() => chown("0:0"));
  }
  return {
    musterHome,
    muster: [node, cli],
    once: (env?: NodeJS.ProcessEnv) => withFolders(() => once(env)),
    twoAtOnce: () => withFolders(() => Promise.all([once(), once()])),
  };
}
