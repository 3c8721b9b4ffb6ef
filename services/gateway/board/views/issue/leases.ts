/** The leases that this browser took, so that closing one's own claim needs no force. */
export function leaseOf(repositoryId: string, id: string): string {
  return localStorage.getItem(keyOf(repositoryId, id)) ?? "";
}

export function keepLease(repositoryId: string, id: string, lease: string): void {
  localStorage.setItem(keyOf(repositoryId, id), lease);
}

export function forgetLease(repositoryId: string, id: string): void {
  localStorage.removeItem(keyOf(repositoryId, id));
}

function keyOf(repositoryId: string, id: string): string {
  return `muster.lease.${repositoryId}.${id}`;
}
