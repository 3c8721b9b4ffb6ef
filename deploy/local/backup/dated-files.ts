/** A folder of backups that are named for the time at which they were taken. */
import { readdir, rm, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { Refusal } from "../../../libs/contracts/refusal.js";

const DATED = /^muster-\d{8}T\d{6}Z\.backup$/;

export async function newDatedFile(folder: string): Promise<string> {
  if (!(await stat(folder).catch(() => undefined))?.isDirectory()) {
    throw new Refusal("invalid_argument", `${folder} is not a folder, which --keep needs: create it, or name another.`);
  }
  return join(folder, `muster-${new Date().toISOString().replace(/[-:]|\.\d+/g, "")}.backup`);
}

/** Deletes the oldest dated backups beside `file`, and returns their paths. `file` stays, even if the clock went back. */
export async function removeOlderFiles(file: string, keep: number): Promise<string[]> {
  const others = (await readdir(dirname(file))).filter((name) => DATED.test(name) && name !== basename(file));
  const newestFirst = others.sort().reverse();
  const paths = newestFirst.slice(keep - 1).map((name) => join(dirname(file), name));
  for (const path of paths) await rm(path, { force: true });
  return paths;
}
