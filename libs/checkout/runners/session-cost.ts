const SESSION_AND_COST = /^(.+) \$(\d+\.\d+)$/s;

/** Appends the cost so far to a session id, for programs that report only a whole conversation's cost. */
export function withCost(id: string, spentUsd: number): string {
  return spentUsd > 0 ? `${id} $${spentUsd.toFixed(6)}` : id;
}

export function splitCost(session: string): { id: string; spentUsd: number } {
  const [, id = session, spent = 0] = SESSION_AND_COST.exec(session) ?? [];
  return { id, spentUsd: Number(spent) };
}
