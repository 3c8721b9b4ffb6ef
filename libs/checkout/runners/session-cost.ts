const SESSION_AND_COST = /^(.+) \$(\d+\.\d+)$/s;

/** Some programs report only a conversation's whole cost. Its handle then carries what has been counted already. */
export function withCost(id: string, spentUsd: number): string {
  return spentUsd > 0 ? `${id} $${spentUsd.toFixed(6)}` : id;
}

export function splitCost(session: string): { id: string; spentUsd: number } {
  const [, id = session, spent = 0] = SESSION_AND_COST.exec(session) ?? [];
  return { id, spentUsd: Number(spent) };
}
