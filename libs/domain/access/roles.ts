/** The roles that an account can have in a repository, lowest first. */
export const ROLES = ["read", "write", "review", "maintain"] as const;

export type RoleName = (typeof ROLES)[number];
