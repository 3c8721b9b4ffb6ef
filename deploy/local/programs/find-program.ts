import { existsSync, readdirSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { pathFolders } from "../../../libs/common/files/find-on-path.js";
import type { Account, Installation, Program } from "./program.js";
import { runOrThrow } from "./run-program.js";

export interface SearchContext {
  readonly env: NodeJS.ProcessEnv;
  /** The user who will run the program, if it is another user. A copy that they cannot execute is skipped. */
  readonly account?: Account | undefined;
}

const SYSTEM_PATH = "/usr/bin:/bin";

/** Returns the folder for downloaded programs. Root's is outside its home, which PostgreSQL's user cannot enter. */
export function cacheFolder(env: NodeJS.ProcessEnv): string {
  if (env.MUSTER_CACHE) return resolve(env.MUSTER_CACHE);
  const isMac = process.platform === "darwin";
  if (process.getuid?.() === 0) return isMac ? "/Library/Caches/muster" : "/var/cache/muster";
  const home = env.HOME || homedir();
  return join(isMac ? join(home, "Library", "Caches") : env.XDG_CACHE_HOME || join(home, ".cache"), "muster");
}

/** Searches `PATH`, the default folders and the cache for a copy that runs and has a supported version. */
export async function findProgram(program: Program, search: SearchContext): Promise<Installation | undefined> {
  const folders = [...pathFolders(search.env), ...program.defaultFolders.flatMap((folder) => expand(folder, "/"))];
  let found = await firstWorking(program, folders, {}, search);
  for (const root of expand(`./${program.key}-*`, cacheFolder(search.env))) {
    found ??= await findUnpacked(program, root, search);
  }
  return found;
}

/** Searches a folder into which a package or a conda environment was unpacked. */
export function findUnpacked(program: Program, root: string, search: SearchContext): Promise<Installation | undefined> {
  const folders = ["bin", "usr/bin", ...program.defaultFolders].flatMap((folder) => expand(folder, root));
  const libraries = ["usr/lib/*-linux-gnu", "lib/*-linux-gnu"].flatMap((folder) => expand(folder, root));
  return firstWorking(program, folders, libraries.length ? { LD_LIBRARY_PATH: libraries.join(":") } : {}, search);
}

async function firstWorking(
  program: Program,
  folders: readonly string[],
  extraEnv: NodeJS.ProcessEnv,
  { env: { LD_LIBRARY_PATH }, account }: SearchContext,
): Promise<Installation | undefined> {
  const [main] = program.executables;
  const env = { PATH: SYSTEM_PATH, LC_ALL: "C", LD_LIBRARY_PATH, ...extraEnv };
  for (const candidate of folders.map((folder) => join(folder, main)).filter((path) => existsSync(path))) {
    // A symbolic link on PATH may not be next to the program's other executables, so its target is tried first.
    const folder = [dirname(realpathSync(candidate)), dirname(candidate)].find((place) =>
      program.executables.every((name) => existsSync(join(place, name))),
    );
    if (!folder) continue;
    const options = { ...account, env, cwd: "/", timeout: 30_000 };
    const answer = await runOrThrow(join(folder, main), [program.versionFlag], options).catch(() => undefined);
    if (answer === undefined) continue;
    const [version = "", major = 0, minor = 0] = /(\d+)(?:\.(\d+))?[.\d]*/.exec(answer) ?? [];
    if (program.accepts(Number(major), Number(minor))) return { folder, version, env };
  }
  return undefined;
}

/** The folders that match a pattern, the highest version first. */
function expand(pattern: string, base: string): string[] {
  const [, parent = "", prefix = "", suffix = "", rest = ""] = /^(.*)\/([^/]*)\*([^/]*)(.*)$/.exec(pattern) ?? [];
  if (!parent) return [join(base, pattern)];
  let names: string[];
  try {
    names = readdirSync(join(base, parent));
  } catch {
    return [];
  }
  return names
    .filter((name) => name.startsWith(prefix) && name.endsWith(suffix))
    .sort((a, b) => b.localeCompare(a, "en", { numeric: true }))
    .map((name) => join(base, parent, name, rest));
}
