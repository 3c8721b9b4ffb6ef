import { realpathSync } from "node:fs";

/** The command that runs this very `muster` from any folder, whatever is on `PATH`. */
export function thisProgram(): [node: string, script: string] {
  return [process.execPath, realpathSync(process.argv[1] ?? "")];
}
