import type { ThreadRef } from "../model/forge/thread.js";

export function projectPath(repository: string): string {
  return `/projects/${encodeURIComponent(repository)}`;
}

export function threadPath({ repository, isPr, number }: ThreadRef): string {
  return `${projectPath(repository)}/${isPr ? "merge_requests" : "issues"}/${number}`;
}
