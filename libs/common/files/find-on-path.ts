import { existsSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";

/** Returns the absolute folders on `PATH`. A relative entry could run a program from any working directory. */
export function pathFolders(env: NodeJS.ProcessEnv): string[] {
  return (env.PATH ?? "").split(delimiter).filter((folder) => isAbsolute(folder));
}

export function findOnPath(name: string, env: NodeJS.ProcessEnv): string | undefined {
  return pathFolders(env)
    .map((folder) => join(folder, name))
    .find((path) => existsSync(path));
}
