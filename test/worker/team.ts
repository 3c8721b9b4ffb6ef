import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { promisify } from "node:util";
import { expect } from "vitest";
import type { Json } from "../support/call.js";
import type { Stack } from "../support/stack.js";
import { newProject, type ProjectOptions } from "./project.js";

export interface TeamOptions extends Pick<ProjectOptions, "env" | "worker" | "runner"> {
  /** Shell scripts. `prepare` runs in the user's checkout, and `turns` are the agent's. After those it does nothing. */
  prepare?: string;
  turns?: string[];
  setup?: string;
  check?: string;
}

/** A repository as a team has it, whose agent is a shell script. `$ORIGIN` is the remote, and `$FOLDER` has room for more. */
export async function newTeam(stack: Stack, { prepare = "", turns = [], setup, check, ...options }: TeamOptions) {
  const commands = Object.entries({ setup, check }).flatMap(([name, text]) =>
    text ? [[name, ["sh", "-ec", text]]] : [],
  );
  const project = await newProject(stack, {
    ...options,
    worker: { max_attempts: 1, ...Object.fromEntries(commands), ...options.worker },
    plan: { implement: [...turns, ""].map((sh) => ({ sh })) },
  });
  const { env, folder, root, origin } = project;
  // The identity comes from the checkout's settings, as on a laptop.
  for (const name of Object.keys(env).filter((key) => /^GIT_(AUTHOR|COMMITTER)_/.test(key))) env[name] = undefined;
  Object.assign(env, {
    ORIGIN: origin,
    FOLDER: folder,
    GIT_CONFIG_GLOBAL: join(folder, "gitconfig"),
    GIT_EDITOR: "true",
  });
  const sh = async (script: string, cwd = root): Promise<string> =>
    (await promisify(execFile)("sh", ["-ec", script], { cwd, env })).stdout.trim();
  await sh(`
    git config --global protocol.file.allow always
    git config --global init.defaultBranch main
    git config --global user.name Global; git config --global user.email global@example.com
    git config user.name User; git config user.email user@example.com
    land() { git add -A; git commit -qm "$1"; git push -q origin HEAD; }
    ${prepare}`);

  /** Every file of the user's, but for the objects and the record of the branch that work lands on. */
  const userFiles = (): Json => {
    const files = readdirSync(root, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    const paths = [...files.map(({ parentPath, name }) => join(parentPath, name)), env.GIT_CONFIG_GLOBAL];
    const own = paths.filter((path) => !/\.git\/(objects\/|(logs\/)?refs\/remotes\/origin\/main$)/.test(path));
    return Object.fromEntries(
      own.map((path) => [relative(root, path), createHash("sha1").update(readFileSync(path)).digest("hex")]),
    );
  };
  let clones = 0;
  return {
    ...project,
    sh,
    userFiles,
    /** Runs a script in a fresh clone of the remote. */
    inClone: (script: string) =>
      sh(`git clone -q --recurse-submodules "$ORIGIN" clone-${++clones}; cd clone-${clones}; ${script}`, folder),
    /** Has the worker do one issue. `changes` is what that did to the remote's main, as `git diff --name-status` lists it. */
    async work(): Promise<Json> {
      const [before, tip] = [userFiles(), await sh("git rev-parse main", origin)];
      if ((await project.runs()).length === 0) await project.add();
      const run = await project.once();
      expect(userFiles()).toEqual(before);
      const changes = await sh(
        `git -c core.quotePath=false diff --no-renames --name-status ${tip} main | tr '\\t' ' '`,
        origin,
      );
      return {
        ...run,
        changes: changes.split("\n").filter(Boolean),
        prompts: project.calls("implement").map(({ prompt }) => prompt),
      };
    },
  };
}
