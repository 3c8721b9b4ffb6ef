/** What Muster signs in to a forge or a tracker with. */
export interface Credential {
  /** Returns the value of the Authorization header. */
  authorization(): Promise<string>;
  /** Makes the next call get a new token. Only a credential that can get one has this method. */
  discard?(): void;
}

export function fixedCredential(authorization: string): Credential {
  return { authorization: async () => authorization };
}
