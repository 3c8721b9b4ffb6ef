/** One move of HEAD. A missing commit is all zeros. */
export interface ReflogEntry {
  readonly from: string;
  readonly to: string;
  readonly message: string;
}

export interface AgentHistory {
  /** The commit that the agent was started on. */
  readonly base: string;
  /** HEAD, and the other side of an uncommitted merge. */
  readonly heads: readonly string[];
  /** Oldest first. */
  readonly reflog: readonly ReflogEntry[];
  /** The parents of each commit that the agent has made. Every other commit is a published one. */
  readonly ownCommits: ReadonlyMap<string, readonly string[]>;
  /** Leaves out each commit that is an ancestor of another. */
  newest(commits: readonly string[]): Promise<string[]>;
}

const MOVES_FILES = /^(checkout|rebase|pull|merge|commit \(merge\))/;
const KEEPS_FILES = /^commit/;

/**
 * Returns the published commits that the files in the agent's folder may be based on. HEAD alone does not tell: after
 * `git reset --soft`, the files still come from where HEAD was before. The reflog does not say whether a reset was
 * soft or hard, so both commits remain candidates then.
 */
export async function baseCandidates(history: AgentHistory): Promise<{ candidates: string[]; isOrphan: boolean }> {
  const { base, heads, reflog, ownCommits, newest } = history;
  const basesOf = (...tips: readonly string[]): Promise<string[]> => {
    const reached = new Set(tips.filter((commit) => !/^0*$/.test(commit)));
    for (const commit of reached) for (const parent of ownCommits.get(commit) ?? []) reached.add(parent);
    return newest([...reached].filter((commit) => !ownCommits.has(commit)));
  };

  const candidates = new Set([base]);
  let last = base;
  // The last entry covers an uncommitted merge, and a move that the reflog lacks.
  for (const { tips, message } of [
    ...reflog.map(({ to, message }) => ({ tips: [to], message })),
    { tips: heads, message: "" },
  ]) {
    const [before, after] = [await basesOf(last), await basesOf(...tips)];
    if (MOVES_FILES.test(message)) for (const commit of before) if (!after.includes(commit)) candidates.delete(commit);
    if (MOVES_FILES.test(message) || !KEEPS_FILES.test(message))
      for (const commit of after) if (!before.includes(commit)) candidates.add(commit);
    last = tips[0] ?? "";
  }
  return { candidates: [...candidates], isOrphan: (await basesOf(...heads)).length === 0 };
}
