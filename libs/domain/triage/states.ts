export const INBOX_STATES = ["unread", "read", "snoozed", "captured", "handed"] as const;
export const DISPATCH_STATES = ["waiting", "running", "finished", "cancelled"] as const;
export const DISPATCH_OUTCOMES = ["succeeded", "failed"] as const;

export type InboxState = (typeof INBOX_STATES)[number];
export type DispatchState = (typeof DISPATCH_STATES)[number];

/** What an inbox item is about. */
export type InboxKind = "notification" | "issue" | "review" | "forge" | "job" | "runner";

/** A push is `dropped` if its account has lost the repository or the notifier, and `failed` after the last retry. */
export type PushOutcome = "delivered" | "dropped" | "failed";
