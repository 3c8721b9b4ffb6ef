/** The guards that a maintainer can turn off, with what each does while it is on. */
export const GUARDS = {
  own_activity: "what Muster's own account does is ignored",
  trusted_actor: "only somebody with write access, or on the allow list, starts an agent",
  closed_thread: "a closed thread starts no agent, and a withdrawn request cancels its dispatch",
  budget: "a thread over its dispatches for the hour becomes one inbox item",
} as const;

export type Guard = keyof typeof GUARDS;

export const GUARD_NAMES = Object.keys(GUARDS) as readonly Guard[];

/** The default limit on dispatches per hour for one thread. */
export const DEFAULT_BUDGET = 5;
