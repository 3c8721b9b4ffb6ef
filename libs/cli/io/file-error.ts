import { Refusal } from "../../contracts/refusal.js";

const CAUSES: Readonly<Record<string, string>> = {
  ENOENT: "no such file or folder, so check the path",
  ENOTDIR: "a part of the path is not a folder, so check the path",
  EISDIR: "it is a folder, so name a file",
  EACCES: "permission is denied, so check who owns it",
  EROFS: "the disk is read-only, so choose another place",
  ENOSPC: "the disk is full, so make room",
};

/** Converts a file system error on a user's file into a `Refusal`. Any other error is returned unchanged. */
export function fileError(action: "read" | "write", path: string, cause: unknown): unknown {
  const { code, syscall } = cause as NodeJS.ErrnoException;
  if (!code || !syscall) return cause;
  const message = `Cannot ${action} ${path}: ${CAUSES[code] ?? code}.`;
  return new Refusal("invalid_argument", message, { file: path }, { cause });
}
