export const INBOX_STATES = ["unread", "read", "snoozed", "captured", "handed", "resolved"] as const;
export const DISPATCH_STATES = ["waiting", "running", "finished", "cancelled"] as const;
export const DISPATCH_OUTCOMES = ["succeeded", "failed"] as const;

export type InboxState = (typeof INBOX_STATES)[number];
export type DispatchState = (typeof DISPATCH_STATES)[number];

/** What an inbox item is about. */
export type InboxKind = "notification" | "issue" | "review" | "forge" | "job" | "runner" | "base";

/** What the work that an inbox item is about waits for. */
export type InboxNeed =
  "answer" | "approval" | "review" | "retry" | "grant" | "budget" | "merge" | "resume" | "repair" | "plan" | "close";

/** A push is `dropped` if its account has lost the repository or the notifier, or its item is resolved. */
export type PushOutcome = "delivered" | "dropped" | "failed";
