/**
 * The `.git` in a run's folder. It belongs to the agent, `setup` and `check`, which may do anything to it. The worker
 * writes it, but never runs git with it, since its configuration and hooks could then start programs.
 */
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import type { Mirror, WorkTree } from "./mirror.js";
import { readRegularFile, statOf } from "./paths.js";
import { REMOTE_BRANCHES } from "./remote.js";
import { type Config, configText, configValue, pickConfig } from "./user-checkout.js";

export interface OwnGit {
  /** The commit that HEAD is on. */
  readonly head: string;
  /** The branch that HEAD is on. Undefined detaches it, as in a submodule. */
  readonly branch: string | undefined;
  /** Full names of the remote's branches and tags, and their commits. */
  readonly refs: ReadonlyMap<string, string>;
}

/** A frozen copy of the remote's refs, so that `git fetch` works and the base never moves under the agent. */
export const FROZEN_REMOTE = "origin.git";

const FALLBACK_USER: Config = [
  ["user.name", "Muster worker"],
  ["user.email", "worker@muster.invalid"],
];

/** What `setup` may have put into `.git`. */
const KEPT = ["config", "hooks", "info", "lfs", "modules"];

/** Gives the folder a repository whose index is a copy of the worker's. Of an earlier one, only `KEPT` remains. */
export function writeOwnGit(workTree: WorkTree, mirror: Mirror, { head, branch, refs }: OwnGit): void {
  const gitDir = join(workTree.path, ".git");
  const isIntact = statOf(gitDir)?.isDirectory() && statOf(join(gitDir, FROZEN_REMOTE))?.isDirectory();
  const stale = isIntact ? readdirSync(gitDir).filter((name) => !KEPT.includes(name)) : [""];
  for (const name of stale) rmSync(join(gitDir, name), { recursive: true, force: true });

  const format: Config = [
    ["core.repositoryformatversion", "1"],
    ["extensions.objectformat", mirror.user.objectFormat],
  ];
  const inBoth = {
    "objects/info/alternates": `${workTree.objects}\n${mirror.objectsDir}\n`,
    ...(existsSync(join(mirror.path, "shallow")) && { shallow: readRegularFile(join(mirror.path, "shallow")) }),
  };
  const own = new Map([...refs, ...(branch ? [[`refs/heads/${branch}`, head] as const] : [])]);
  writeFiles(gitDir, {
    ...inBoth,
    HEAD: branch ? `ref: refs/heads/${branch}\n` : `${head}\n`,
    "packed-refs": packedRefs(own),
    ...(!isIntact && {
      config: configText([...format, ...settingsFor(workTree, mirror, branch)]),
      "info/exclude": userExcludes(mirror),
      "info/attributes": readRegularFile(join(mirror.path, "info/attributes")),
    }),
  });
  const asOnRemote = [...refs].map(([name, id]) => [name.replace(REMOTE_BRANCHES, "refs/heads/"), id] as const);
  writeFiles(join(gitDir, FROZEN_REMOTE), {
    ...inBoth,
    HEAD: `ref: refs/heads/${branch ?? "main"}\n`,
    "packed-refs": packedRefs(new Map(asOnRemote)),
    config: configText([...format, ["core.bare", "true"]]),
  });
  if (!isIntact) mkdirSync(join(gitDir, "hooks"));
  // Git compares a file's time with the index's to notice a change within the same second.
  cpSync(workTree.index, join(gitDir, "index"), { preserveTimestamps: true });
}

function settingsFor({ path }: WorkTree, mirror: Mirror, branch: string | undefined): Config {
  const tracking: Config = [
    [`branch.${branch}.remote`, "origin"],
    [`branch.${branch}.merge`, `refs/heads/${branch}`],
  ];
  return [
    // `git config` refuses to replace a key that occurs twice.
    ...new Map([...FALLBACK_USER, ...pickConfig(mirror.fileConfig, /^(?!core\.\w+file$)/)]),
    ["core.logAllRefUpdates", "true"],
    ["core.fsmonitor", "false"],
    // The user's global hooks folder would be where `setup` installs its hooks.
    ["core.hooksPath", join(path, ".git/hooks")],
    ["commit.gpgsign", "false"],
    ["gc.auto", "0"],
    ["maintenance.auto", "false"],
    ["remote.origin.url", join(path, ".git", FROZEN_REMOTE)],
    ["remote.origin.pushurl", "do-not-push-because-muster-lands-your-work"],
    ["remote.origin.fetch", `+refs/heads/*:${REMOTE_BRANCHES}*`],
    ...(branch ? tracking : []),
  ];
}

/** The user's own ignore rules, which a sandbox would hide. */
function userExcludes({ path, fileConfig, user }: Mirror): string {
  const { HOME = homedir(), XDG_CONFIG_HOME = join(HOME, ".config") } = user.git.env;
  const file = configValue(fileConfig, "core.excludesfile")?.replace(/^~/, HOME) ?? join(XDG_CONFIG_HOME, "git/ignore");
  const global = existsSync(resolve(user.root, file)) ? readFileSync(resolve(user.root, file), "utf8") : "";
  return `${global}\n${readRegularFile(join(path, "info/exclude"))}`;
}

function packedRefs(refs: ReadonlyMap<string, string>): string {
  return [...refs].map(([name, id]) => `${id} ${name}\n`).join("");
}

function writeFiles(gitDir: string, files: Readonly<Record<string, string>>): void {
  mkdirSync(join(gitDir, "refs"), { recursive: true });
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(gitDir, name)), { recursive: true });
    writeFileSync(join(gitDir, name), text);
  }
}
