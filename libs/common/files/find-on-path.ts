import { existsSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";

/** The folders of `PATH`. Relative ones do not count, since they would run a program from whatever folder is at hand. */
export function pathFolders(env: NodeJS.ProcessEnv): string[] {
  return (env.PATH ?? "").split(delimiter).filter((folder) => isAbsolute(folder));
}

export function findOnPath(name: string, env: NodeJS.ProcessEnv): string | undefined {
  return pathFolders(env)
    .map((folder) => join(folder, name))
    .find((path) => existsSync(path));
}
