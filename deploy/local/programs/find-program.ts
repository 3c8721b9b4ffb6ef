import { existsSync, readdirSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { pathFolders } from "../../../libs/common/files/find-on-path.js";
import type { Account, Installation, Program } from "./program.js";
import { runOrThrow } from "./run-program.js";

export interface SearchContext {
  readonly env: NodeJS.ProcessEnv;
  /** Who will run the program, if not this process's user. A copy that they cannot reach does not count. */
  readonly account?: Account | undefined;
}

const SYSTEM_PATH = "/usr/bin:/bin";

/** Where fetched programs are kept. Root's is not under its own home, which PostgreSQL's user could not enter. */
export function cacheFolder(env: NodeJS.ProcessEnv): string {
  if (env.MUSTER_CACHE) return resolve(env.MUSTER_CACHE);
  const isMac = process.platform === "darwin";
  if (process.getuid?.() === 0) return isMac ? "/Library/Caches/muster" : "/var/cache/muster";
  const home = env.HOME || homedir();
  return join(isMac ? join(home, "Library", "Caches") : env.XDG_CACHE_HOME || join(home, ".cache"), "muster");
}

/** Looks on `PATH`, in the usual places and in the cache, for a copy that runs and has a fitting version. */
export async function findProgram(program: Program, search: SearchContext): Promise<Installation | undefined> {
  const folders = [...pathFolders(search.env), ...program.defaultFolders.flatMap((folder) => expand(folder, "/"))];
  let found = await firstWorking(program, folders, {}, search);
  for (const root of expand(`./${program.key}-*`, cacheFolder(search.env))) {
    found ??= await findUnpacked(program, root, search);
  }
  return found;
}

/** Looks in a folder that stands in for `/` or for a conda environment. */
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
    // A link on PATH may have left the program's companions behind.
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
