import { createHash } from "node:crypto";
import type { ThreadRef } from "./forge/thread.js";

/** Returns a short hash of the parts. Stored ids are built from it, so it must never change. */
export function shortHash(...parts: string[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 16);
}

/** Returns a sort key that orders by time across repositories, and by position within one. */
export function rankOf(time: string, position: number, repositoryId: string): string {
  return `${time} ${String(position).padStart(12, "0")} ${repositoryId}`;
}

/** Returns an empty id if the subject is neither an issue nor a pull request. */
export function threadIdOf(forge: string, { repository, number, isPr }: ThreadRef, numbersOverlap: boolean): string {
  return number === 0 ? "" : `${forge && `${forge}:`}${repository}${isPr && numbersOverlap ? "!" : "#"}${number}`;
}
