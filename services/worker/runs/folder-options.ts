import type { JobSandboxes } from "../../../libs/checkout/sandbox/job-sandboxes.js";
import { FilterSandboxes } from "../git/filters.js";
import type { RunOptions } from "../git/folder.js";
import type { WorkerContext } from "./context.js";

/** Returns the options for the folders that git reads and writes for one job. The caller must close `filterSandboxes`. */
export function folderOptions(
  { upstream }: WorkerContext,
  sandboxes: JobSandboxes | undefined,
  options: Omit<RunOptions, "filterSandboxes">,
): RunOptions {
  return { ...options, filterSandboxes: sandboxes && new FilterSandboxes(sandboxes, upstream.remote.mirror.user) };
}
