export const INBOX_STATES = ["unread", "read", "snoozed", "captured", "handed"] as const;
export const DISPATCH_STATES = ["waiting", "running", "finished", "cancelled"] as const;

export type InboxState = (typeof INBOX_STATES)[number];
