/** The short code that `muster login` prints and the board asks for, from the hash in the link: `3FA2-91C0`. */
export function confirmationCode(hash: string): string {
  return `${hash.slice(-8, -4)}-${hash.slice(-4)}`.toUpperCase();
}
