import type { NotificationReason } from "../../../../libs/domain/triage/classify.js";
import { isSameLogin, mentions } from "./mentions.js";
import type { Activity, ForgeThread } from "./thread.js";

/** An activity that an account should be notified of, with the reason. */
export interface RelevantActivity {
  readonly activity: Activity;
  readonly reason: NotificationReason;
  /** True for an assignment or a review request that is still in force. */
  readonly isOpenRequest: boolean;
  /** Set if the activity asks for work only because the account is assigned: the login that assigned it. */
  readonly assigner?: string | undefined;
}

interface Involvement {
  readonly author: boolean;
  assignment?: Activity;
  reviewRequest?: Activity;
  hasCommented: boolean;
}

/**
 * Returns the activity that the account `self` should be notified of. Each reason depends only on how the account was
 * involved at the time, so it is the same whenever the thread is read, and whatever triggered the read.
 *
 * @param feedReason The reason from the forge's feed. Nothing else shows that a team's review request includes `self`.
 */
export function relevantActivity(thread: ForgeThread, self: string, feedReason = ""): RelevantActivity[] {
  const involvement: Involvement = { author: isSameLogin(thread.author, self), hasCommented: false };
  const isDirect = ({ kind, subject }: Activity): boolean => kind === "review_requested" && isSameLogin(subject, self);
  const teamRequests =
    feedReason === "review_requested" && !thread.activity.some(isDirect)
      ? thread.activity.filter(({ kind }) => kind === "team_review_requested")
      : [];
  // The forge does not say which team the account is in. If several people asked teams, the requester is unknown.
  const hasOneRequester = new Set(teamRequests.map(({ actor }) => actor)).size === 1;

  const found = thread.activity.flatMap((given) => {
    const isTeamRequest = given === teamRequests[0];
    const activity = isTeamRequest && !hasOneRequester ? { ...given, actor: "" } : given;
    const reason = isTeamRequest ? "review_requested" : reasonFor(activity, self, involvement);
    const followsAssignment = !involvement.author && (activity.kind === "commented" || activity.kind === "reviewed");
    const assigner = followsAssignment ? involvement.assignment?.actor : undefined;
    if (activity.kind === "assigned" && reason) involvement.assignment = activity;
    if (reason === "unassigned") involvement.assignment = undefined;
    if (reason === "review_requested") involvement.reviewRequest = activity;
    if (reason === "review_request_removed") involvement.reviewRequest = undefined;
    if (isSameLogin(activity.actor, self) && !activity.subject) {
      involvement.hasCommented = true;
      if (activity.kind === "reviewed" || activity.kind === "approved") involvement.reviewRequest = undefined;
    }
    return reason ? [{ activity, reason, assigner }] : [];
  });
  const openRequests = thread.closed ? [] : [involvement.assignment, involvement.reviewRequest];
  return found.map((relevant) => ({ ...relevant, isOpenRequest: openRequests.includes(relevant.activity) }));
}

function reasonFor(activity: Activity, self: string, involvement: Involvement): NotificationReason | undefined {
  const { kind, subject, text = "" } = activity;
  const { author, assignment, reviewRequest, hasCommented } = involvement;
  const otherwise = (): NotificationReason | undefined =>
    mentions(text, self) ? "mention" : reviewRequest || hasCommented ? "comment" : undefined;
  switch (kind) {
    case "assigned":
    case "unassigned":
    case "review_requested":
    case "review_request_removed":
      return isSameLogin(subject, self) ? kind : undefined;
    case "opened":
      return otherwise();
    case "commented":
      return author ? "author" : assignment ? "assigned" : otherwise();
    case "reviewed":
      return author || assignment ? "review_feedback" : otherwise();
    case "approved":
      return author || assignment ? "approved" : otherwise();
    case "team_review_requested":
      return undefined;
  }
}
