export const VERDICTS = ["agent", "surface", "ignore"] as const;
export const AGENT_ROLES = ["reviewer", "implementer"] as const;

export type AgentRole = (typeof AGENT_ROLES)[number];

export type Classification =
  Readonly<{ verdict: "agent"; role: AgentRole }> | Readonly<{ verdict: "surface" | "ignore"; role: "" }>;

/** Every reason that an adapter works out by itself. A feed's own word that is none of these is passed on as it is. */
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

export type NotificationReason = (typeof NOTIFICATION_REASONS)[number];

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
  // The one spelling for a feed that gives no reason.
  gitea: IMPLEMENTER,
  comment: SURFACE,
  approved: SURFACE,
  unassigned: SURFACE,
  review_request_removed: SURFACE,
};

/**
 * The default verdict for a reason, before any rule or guard. An unknown one goes to a person, so no agent guesses.
 *
 * @example
 * classify("review_requested"); // { verdict: "agent", role: "reviewer" }
 */
export function classify(reason: string): Classification {
  return { ...(Object.hasOwn(DEFAULT_TABLE, reason) ? DEFAULT_TABLE[reason as NotificationReason] : SURFACE) };
}
