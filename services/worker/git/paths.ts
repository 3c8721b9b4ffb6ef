/**
 * A file name need not be UTF-8, so paths that go from one git command to another are kept as Latin-1 strings, in
 * which each character is one byte.
 */
import { lstatSync, readFileSync, type Stats } from "node:fs";
import type { Git } from "../../../libs/checkout/git/git.js";
import { pathText } from "../../../libs/checkout/git/printable.js";

export const MODE = { absent: "000000", executable: "100755", symlink: "120000", submodule: "160000" } as const;

/** One line of `git diff --raw`. */
export interface DiffEntry {
  readonly path: string;
  readonly oldMode: string;
  readonly newMode: string;
  readonly newId: string;
  readonly status: string;
}

/** Runs a git command that has `-z`, and returns the entries that it prints. */
export async function listPaths(git: Git, args: readonly string[], input: string | Buffer = ""): Promise<string[]> {
  return (await git.run(args, { input })).stdout.toString("latin1").split("\0").filter(Boolean);
}

/** Runs a git command that reads NUL-terminated paths, unless there are none. */
export async function feedPaths(git: Git, args: readonly string[], paths: readonly string[]): Promise<void> {
  if (paths.length > 0) await git.run(args, { input: asInput(paths) });
}

export function asInput(paths: readonly string[]): Buffer {
  return Buffer.from(paths.map((path) => `${path}\0`).join(""), "latin1");
}

export async function listDiff(git: Git, [command = "", ...args]: readonly string[]): Promise<DiffEntry[]> {
  // With `dirty`, git does not run `git status` in a submodule, whose configuration the agent can write.
  const { stdout } = await git.run([command, "-z", "--raw", "--no-renames", "--ignore-submodules=dirty", ...args]);
  return Array.from(
    stdout.toString("latin1").matchAll(/:(\d+) (\d+) \w+ (\w+) (\w+)\0([^\0]+)\0/gy),
    ([, oldMode = "", newMode = "", newId = "", status = "", path = ""]) => ({ path, oldMode, newMode, newId, status }),
  );
}

/** The path as people and agents see it. */
export function showPath(path: string): string {
  return pathText(Buffer.from(path, "latin1"));
}

export function onDisk(folder: string, path: string): Buffer {
  return Buffer.concat([Buffer.from(`${folder}/`), Buffer.from(path, "latin1")]);
}

/** Whether `path` is one of `entries`, or lies in an entry that ends with a slash. */
export function isCoveredBy(entries: ReadonlySet<string>, path: string): boolean {
  return entries.has(path) || [...path.matchAll(/\//g)].some(({ index }) => entries.has(path.slice(0, index + 1)));
}

/** Does not follow a link. Returns undefined also if a parent is a file. */
export function statOf(path: string | Buffer): Stats | undefined {
  try {
    return lstatSync(path);
  } catch {
    return undefined;
  }
}

/** Reads a file that an agent may have replaced. Anything but a regular file reads as empty. */
export function readRegularFile(path: string): string {
  return statOf(path)?.isFile() ? readFileSync(path, "utf8") : "";
}
