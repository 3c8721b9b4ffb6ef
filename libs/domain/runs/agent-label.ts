/** The label that a worker's agent calls Muster with. */
export function agentLabelOf(worker: string): string {
  return `${worker}-agent`;
}
