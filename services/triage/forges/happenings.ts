import type { Notification } from "../../../libs/contracts/index.js";
import { concernsOf } from "../forge-clients/concerns.js";
import type { FeedEntry, ForgeThread } from "../forge-clients/forge.js";
import { isSameLogin } from "../forge-clients/mentions.js";

export interface Reading {
  readonly forge: string;
  readonly threadId: string;
  /** Muster's login on the forge. */
  readonly self: string;
  /** When Muster began to watch the repository. */
  readonly since: number;
  /** Undefined when there is none to read. */
  readonly thread: ForgeThread | undefined;
  readonly entry: FeedEntry | undefined;
}

export interface Happening {
  readonly notification: Notification;
  /** See `Concern`. */
  readonly assigner?: string | undefined;
}

/**
 * Every notification that a reading gives, known already or not. Of the time before Muster watched, it gives only the
 * requests that still hold, or else the last thing that was left unread.
 */
export function happeningsOf({ forge, threadId, self, since, thread, entry }: Reading): Happening[] {
  const concerns = thread ? concernsOf(thread, self, entry?.reason) : [];
  if (!thread || concerns.length === 0) {
    const isNews = entry && (entry.unread || entry.time >= since) && !isSameLogin(thread?.author, self);
    return isNews ? [{ notification: fromFeed(forge, threadId, entry, thread) }] : [];
  }
  let kept = concerns.filter(({ activity, standing }) => activity.time >= since || standing);
  if (kept.length === 0 && entry?.unread && entry.time < since) kept = concerns.slice(-1);
  return kept.map(({ activity: { id, actor, url, time, raw }, reason, assigner }) => ({
    assigner,
    notification: {
      id: `${threadId}:${id}`,
      reason,
      forge,
      repository: thread.repository,
      number: thread.number,
      is_pr: thread.isPr,
      actor,
      title: thread.title,
      url: url || thread.url,
      labels: [...thread.labels],
      timestamp: new Date(time).toISOString(),
      raw: JSON.stringify(raw),
    },
  }));
}

/** A thread keeps its reason in the feed whatever happens to it later, so there that reason counts once. */
function fromFeed(forge: string, threadId: string, entry: FeedEntry, thread: ForgeThread | undefined): Notification {
  const { id, reason, repository, number, isPr, actor, title, url, time, standalone, raw } = entry;
  return {
    id: standalone ? `${forge}:${repository}:feed-${id}-${time}` : `${threadId}:feed-${reason}`,
    reason,
    forge,
    repository,
    number,
    is_pr: isPr,
    actor,
    title,
    url,
    labels: [...(thread?.labels ?? [])],
    timestamp: new Date(time).toISOString(),
    raw: JSON.stringify(raw),
  };
}
