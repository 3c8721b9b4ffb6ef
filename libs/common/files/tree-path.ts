import { posix } from "node:path";

/** A path in the form that git lists it in, or undefined if it leads out of the repository. */
export function treePath(path: string): string | undefined {
  const normal = posix.normalize(path);
  return /^(\/|\.\.?(\/|$))/.test(normal) ? undefined : normal;
}
