import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { removeFolder } from "../../../libs/common/files/remove-folder.js";
import type { Folder } from "./folder.js";
import { configText } from "./user-checkout.js";

/** What the programs that run in a folder need. */
export interface ProgramAccess {
  readonly cwd: string;
  /** Variables that keep a program from the user's own Muster home and global git settings. */
  readonly env: NodeJS.ProcessEnv;
  /** For a sandbox: where the folder's `.git` borrows its objects. */
  readonly read: readonly string[];
  readonly write: readonly string[];
}

/** Creates an empty Muster home and a global git configuration for the programs that will run in a folder. */
export async function prepareAccess({ path, stateDir, repository, remote }: Folder): Promise<ProgramAccess> {
  const own = join(stateDir, "programs");
  const env = { MUSTER_HOME: join(own, "muster-home"), GIT_CONFIG_GLOBAL: join(own, "gitconfig") };
  await removeFolder(own);
  mkdirSync(env.MUSTER_HOME, { recursive: true, mode: 0o700 });
  // It includes the user's files, and takes what `git config --global` writes, so that those never change.
  const included = globalConfigFiles(remote.mirror.user.git.env).map((file) => ["include.path", file] as const);
  writeFileSync(env.GIT_CONFIG_GLOBAL, configText(included));
  const mirrors = dirname(remote.mirror.path);
  const published = readdirSync(mirrors).flatMap((name) => ["objects", "lfs"].map((part) => join(mirrors, name, part)));
  return { cwd: path, env, read: [repository.objectsDir, join(stateDir, "modules"), ...published], write: [path, own] };
}

function globalConfigFiles({ GIT_CONFIG_GLOBAL, XDG_CONFIG_HOME, HOME = homedir() }: NodeJS.ProcessEnv): string[] {
  const usual = [join(XDG_CONFIG_HOME || join(HOME, ".config"), "git/config"), join(HOME, ".gitconfig")];
  return GIT_CONFIG_GLOBAL ? [GIT_CONFIG_GLOBAL] : usual;
}
