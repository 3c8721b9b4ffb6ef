import { posix } from "node:path";

/** Normalizes a path the way git lists it. Returns undefined if the path leads out of the repository. */
export function treePath(path: string): string | undefined {
  const normal = posix.normalize(path);
  return /^(\/|\.\.?(\/|$))/.test(normal) ? undefined : normal;
}
