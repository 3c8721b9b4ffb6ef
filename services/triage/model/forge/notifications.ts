import type { Notification } from "../../../../libs/contracts/index.js";
import { isSameLogin } from "./mentions.js";
import { relevantActivity } from "./relevant-activity.js";
import type { Activity, FeedEntry, ForgeThread } from "./thread.js";

interface ThreadRead {
  readonly forge: string;
  readonly threadId: string;
  /** Muster's login on the forge. */
  readonly self: string;
  /** When Muster began to watch the repository. */
  readonly since: number;
  /** Undefined if the thread has been deleted, or the feed entry is about no thread. */
  readonly thread: ForgeThread | undefined;
  readonly entry: FeedEntry | undefined;
}

export interface FoundNotification {
  readonly notification: Notification;
  /** See `RelevantActivity.assigner`. */
  readonly assigner?: string | undefined;
  /** The notification has no actor, but only somebody with write access can have caused it. */
  readonly isByWriter?: boolean;
}

/**
 * Returns every notification in a thread, including those stored already. From before Muster watched the repository, it
 * returns only the requests that are still open or, if there are none, the last activity of an unread thread.
 */
export function notificationsOf({ forge, threadId, self, since, thread, entry }: ThreadRead): FoundNotification[] {
  const relevant = thread ? relevantActivity(thread, self, entry?.reason) : [];
  if (!thread || relevant.length === 0) {
    const isNew = entry && (entry.unread || entry.time >= since) && !isSameLogin(thread?.author, self);
    return isNew ? [{ notification: fromFeed(forge, threadId, entry, thread) }] : [];
  }
  let kept = relevant.filter(({ activity, isOpenRequest }) => activity.time >= since || isOpenRequest);
  if (kept.length === 0 && entry?.unread && entry.time < since) kept = relevant.slice(-1);
  const { repository, number, isPr: is_pr, title } = thread;
  const common = { forge, repository, number, is_pr, title, labels: [...thread.labels] };
  return kept.map(({ activity, reason, assigner }) => {
    const [id, url] = [`${threadId}:${activity.id}`, activity.url || thread.url];
    return { assigner, notification: { ...common, ...originOf(activity), id, reason, url } };
  });
}

/** A feed repeats a thread's first reason for all later activity, so the id allows one notification per reason. */
function fromFeed(forge: string, threadId: string, entry: FeedEntry, thread: ForgeThread | undefined): Notification {
  const { reason, repository, number, isPr: is_pr, title, url, time, standalone } = entry;
  const id = standalone ? `${forge}:${repository}:feed-${entry.id}-${time}` : `${threadId}:feed-${reason}`;
  const labels = [...(thread?.labels ?? [])];
  return { ...originOf(entry), id, reason, forge, repository, number, is_pr, title, url, labels };
}

function originOf({ actor, time, raw }: Activity | FeedEntry): Pick<Notification, "actor" | "timestamp" | "raw"> {
  return { actor, timestamp: new Date(time).toISOString(), raw: JSON.stringify(raw) };
}
