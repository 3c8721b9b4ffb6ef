export const VERDICTS = ["agent", "surface", "ignore"] as const;
export const AGENT_ROLES = ["reviewer", "implementer"] as const;

export type AgentRole = (typeof AGENT_ROLES)[number];

export type Classification =
  Readonly<{ verdict: "agent"; role: AgentRole }> | Readonly<{ verdict: "surface" | "ignore"; role: "" }>;

/** The reasons that the forge adapters derive. Any other reason from a forge's feed is passed on unchanged. */
export const NOTIFICATION_REASONS = [
  "review_requested",
  "assigned",
  "review_feedback",
  "author",
  "mention",
  "ci_activity",
  "gitea",
  "comment",
  "approved",
  "unassigned",
  "review_request_removed",
] as const;

/** The reasons that come from the state of a pull request's head, and not from its history. */
export const HEAD_REASONS = ["check_failed", "conflict", "new_push"] as const;

export type HeadReason = (typeof HEAD_REASONS)[number];

export type NotificationReason = (typeof NOTIFICATION_REASONS)[number] | HeadReason;

const REVIEWER: Classification = { verdict: "agent", role: "reviewer" };
const IMPLEMENTER: Classification = { verdict: "agent", role: "implementer" };
const SURFACE: Classification = { verdict: "surface", role: "" };
const IGNORE: Classification = { verdict: "ignore", role: "" };

const DEFAULT_TABLE: Readonly<Record<NotificationReason, Classification>> = {
  review_requested: REVIEWER,
  assigned: IMPLEMENTER,
  review_feedback: IMPLEMENTER,
  author: IMPLEMENTER,
  // A mention is not an assignment.
  mention: SURFACE,
  ci_activity: IGNORE,
  // Gitea's feed has no reasons, so the adapter uses this one.
  gitea: IMPLEMENTER,
  comment: SURFACE,
  approved: SURFACE,
  unassigned: SURFACE,
  review_request_removed: SURFACE,
  check_failed: IMPLEMENTER,
  conflict: IMPLEMENTER,
  new_push: REVIEWER,
};

/**
 * Returns the default verdict for a reason, before any rule or guard. An unknown reason goes to a person.
 *
 * @example
 * classify("review_requested"); // { verdict: "agent", role: "reviewer" }
 */
export function classify(reason: string): Classification {
  return { ...(Object.hasOwn(DEFAULT_TABLE, reason) ? DEFAULT_TABLE[reason as NotificationReason] : SURFACE) };
}
