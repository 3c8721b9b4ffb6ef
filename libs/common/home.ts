import { homedir } from "node:os";
import { join, resolve } from "node:path";

/** Where a local stack keeps its data: `MUSTER_HOME`, or else the platform's data folder for `muster`. */
export function musterHome(env: NodeJS.ProcessEnv): string {
  if (env.MUSTER_HOME) return resolve(env.MUSTER_HOME);
  const home = env.HOME || homedir();
  if (process.platform === "darwin") return join(home, "Library", "Application Support", "muster");
  if (process.platform === "win32") return join(env.LOCALAPPDATA || join(home, "AppData", "Local"), "muster");
  return join(env.XDG_DATA_HOME || join(home, ".local", "share"), "muster");
}
