import type { NotificationReason } from "../../../libs/domain/triage/classify.js";
import type { Activity, ForgeThread } from "./forge.js";
import { isSameLogin, mentions } from "./mentions.js";

/** An activity that concerns an account, and why. */
export interface Concern {
  readonly activity: Activity;
  readonly reason: NotificationReason;
  /** It is an assignment or a review request that still holds. */
  readonly standing: boolean;
  /** Who made the assignment, if it is only through that assignment that the activity asks for work. */
  readonly assigner?: string | undefined;
}

interface Involvement {
  readonly author: boolean;
  assignment?: Activity;
  reviewRequest?: Activity;
  hasSpoken: boolean;
}

/**
 * Picks out what concerns `self`, going by how they were involved at the time of each activity. So the answer for an
 * activity does not depend on when the thread is read, or on what led to reading it.
 *
 * @param feedReason The feed's word for the thread. Only it can tell that a team's review request is for `self`.
 */
export function concernsOf(thread: ForgeThread, self: string, feedReason = ""): Concern[] {
  const involvement: Involvement = { author: isSameLogin(thread.author, self), hasSpoken: false };
  const isDirect = ({ kind, subject }: Activity): boolean => kind === "review_requested" && isSameLogin(subject, self);
  const teamRequests =
    feedReason === "review_requested" && !thread.activity.some(isDirect)
      ? thread.activity.filter(({ kind }) => kind === "team_review_requested")
      : [];
  // Nothing says which of the teams is the account's, so if several people asked, it cannot be told who asked it.
  const hasOneAsker = new Set(teamRequests.map(({ actor }) => actor)).size === 1;

  const found = thread.activity.flatMap((given) => {
    const isTeamRequest = given === teamRequests[0];
    const activity = isTeamRequest && !hasOneAsker ? { ...given, actor: "" } : given;
    const reason = isTeamRequest ? "review_requested" : reasonFor(activity, self, involvement);
    const followsAssignment = !involvement.author && (activity.kind === "commented" || activity.kind === "reviewed");
    const assigner = followsAssignment ? involvement.assignment?.actor : undefined;
    if (activity.kind === "assigned" && reason) involvement.assignment = activity;
    if (reason === "unassigned") involvement.assignment = undefined;
    if (reason === "review_requested") involvement.reviewRequest = activity;
    if (reason === "review_request_removed") involvement.reviewRequest = undefined;
    if (isSameLogin(activity.actor, self) && !activity.subject) {
      involvement.hasSpoken = true;
      if (activity.kind === "reviewed" || activity.kind === "approved") involvement.reviewRequest = undefined;
    }
    return reason ? [{ activity, reason, assigner }] : [];
  });
  const standing = thread.closed ? [] : [involvement.assignment, involvement.reviewRequest];
  return found.map((concern) => ({ ...concern, standing: standing.includes(concern.activity) }));
}

function reasonFor(activity: Activity, self: string, involvement: Involvement): NotificationReason | undefined {
  const { kind, subject, text = "" } = activity;
  const { author, assignment, reviewRequest, hasSpoken } = involvement;
  const bystander = (): NotificationReason | undefined =>
    mentions(text, self) ? "mention" : reviewRequest || hasSpoken ? "comment" : undefined;
  switch (kind) {
    case "assigned":
    case "unassigned":
    case "review_requested":
    case "review_request_removed":
      return isSameLogin(subject, self) ? kind : undefined;
    case "opened":
      return bystander();
    case "commented":
      return author ? "author" : assignment ? "assigned" : bystander();
    case "reviewed":
      return author || assignment ? "review_feedback" : bystander();
    case "approved":
      return author || assignment ? "approved" : bystander();
    case "team_review_requested":
      return undefined;
  }
}
