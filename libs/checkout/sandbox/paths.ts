import { lstatSync, readlinkSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import type { Link, Policy } from "./policy.js";

/** The limit that Linux has too. */
const MAX_LINKS = 40;

/** Whether `path` is `folder` itself, or is below it. */
export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith("/") ? folder : `${folder}/`);
}

export function isWithinAny(path: string, folders: readonly string[]): boolean {
  return folders.some((folder) => isWithin(path, folder));
}

export interface ResolvedPath {
  readonly real: string;
  /** The symbolic links that were followed. */
  readonly links: readonly Link[];
}

/** Like `realpath`, but also returns the links on the way. Returns undefined for a path that cannot be reached. */
export function resolvePath(path: string): ResolvedPath | undefined {
  const [pending, links] = [path.split("/"), [] as Link[]];
  let real = "/";
  try {
    for (let name = pending.shift(); name !== undefined; name = pending.shift()) {
      real = join(real, name);
      if (!lstatSync(real).isSymbolicLink()) continue;
      const target = readlinkSync(real);
      if (links.push({ path: real, target }) > MAX_LINKS) return undefined;
      pending.unshift(...target.split("/"));
      real = isAbsolute(target) ? "/" : dirname(real);
    }
  } catch {
    return undefined;
  }
  return { real, links };
}

export type PathRules = Pick<Policy, "read" | "write" | "hidden">;

/** What a confined command may do with a real path. */
export function accessTo(path: string, { read, write, hidden }: PathRules): "write" | "read" | "none" {
  const hiding = hidden.filter((folder) => isWithin(path, folder));
  const allows = (allowed: string): boolean =>
    isWithin(path, allowed) && hiding.every((folder) => isWithin(allowed, folder));
  if (write.some(allows)) return "write";
  return read.some(allows) ? "read" : "none";
}

/**
 * Turns the wanted paths into real ones, and leaves out those that do not exist. It also leaves out a path that leads
 * through a link in a writable folder, because an earlier command could have pointed that link at any file.
 */
export function resolveRules(wanted: PathRules): PathRules & Pick<Policy, "links"> {
  const resolveAll = (paths: readonly string[]): ResolvedPath[] => paths.flatMap((path) => resolvePath(path) ?? []);
  const realPaths = (paths: readonly ResolvedPath[]): string[] => [...new Set(paths.map(({ real }) => real))].sort();
  const writable = resolveAll(wanted.write);
  const writableFolders = realPaths(writable);
  const isSafe = ({ links }: ResolvedPath): boolean => !links.some(({ path }) => isWithinAny(path, writableFolders));
  const [toRead, toWrite] = [resolveAll(wanted.read).filter(isSafe), writable.filter(isSafe)];

  const [write, hidden] = [realPaths(toWrite), realPaths(resolveAll(wanted.hidden))];
  const read: string[] = [];
  // A folder sorts before its contents, so this drops each path that an earlier one allows already.
  for (const path of realPaths(toRead)) if (accessTo(path, { read, write, hidden }) === "none") read.push(path);
  const links = new Map([...toRead, ...toWrite].flatMap((path) => path.links).map((link) => [link.path, link]));
  return { read, write, hidden, links: [...links.values()] };
}
