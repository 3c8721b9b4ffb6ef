import * as z from "zod";

const pairs = z.array(z.tuple([z.string(), z.string()]));

/** What a worker that takes over a run's folder has to know about it. Version 0.1.0 wrote the fields that have no default. */
export const stateSchema = z.object({
  /** How many of the job's runs had succeeded when the folder was made. After one more, its work is out of date. */
  successes: z.number(),
  /** The commit that the work is on top of. */
  base: z.string(),
  /** `setup` has run since the base last moved. */
  isSetUp: z.boolean(),
  /** The files that `setup` has made and git does not ignore, with their blobs. Unless edited, they are no part of the work. */
  litter: pairs,
  /** While `setup` runs: the work as it was before. */
  commandOn: z.string(),
  /** The files that the last rebase could not merge. */
  conflicts: z.array(z.string()),
  /** The remote's branch that the work is for. It is empty in a linked worktree that 0.1.0 made. */
  branch: z.string().default(""),
  /** The tip of a pull request's branch, if the work includes that branch's whole change and is to become a merge. */
  merges: z.string().optional(),
  /** The branch is a stranger's. */
  untrusted: z.boolean().default(false),
  /** The ignored files and folders that `setup` has made. They never land, whatever happens to the ignore rules. */
  setupIgnored: z.array(z.string()).default([]),
  /** When `setup` last ended, in milliseconds. A newer file in one of its folders is the agent's. */
  setupEndedAt: z.number().optional(),
  /** While `setup` runs: the ignored files from before, which are the agent's. */
  ignoredBefore: z.array(z.string()).default([]),
  /** The submodules that `setup` has changed, and how. */
  setupSubmodules: pairs.default([]),
  /** The clean and smudge filters that `setup` has configured. */
  setupFilters: pairs.default([]),
  /** The last check that passed, so that a later run need not repeat it. `generated` are the ignored paths that it made. */
  passed: z.object({ key: z.string(), generated: z.array(z.string()) }).optional(),
  /** Set if the work was finished, and could not land yet. */
  finished: z
    .object({
      intent: z.string(),
      summary: z.string(),
      taskHash: z.string(),
      /** The digest that a person has to approve. */
      approval: z.string().optional(),
      /** A gate holds it back. */
      isBlocked: z.boolean().optional(),
    })
    .optional(),
});

export type WorktreeState = z.output<typeof stateSchema>;
