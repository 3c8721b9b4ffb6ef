import { realpathSync } from "node:fs";

/** Returns the command that runs this same `muster` from any folder, whatever is on `PATH`. */
export function thisProgram(): [node: string, script: string] {
  return [process.execPath, realpathSync(process.argv[1] ?? "")];
}
