import { sql } from "kysely";
import type { ThreadText } from "../../../../libs/contracts/index.js";
import type { AssertLocked } from "../../../../libs/server/sql/advisory-lock.js";
import type { ForgeConnection } from "../../forge-clients/connection.js";
import { isSameLogin } from "../../model/forge/mentions.js";
import { type FoundNotification, notificationsOf } from "../../model/forge/notifications.js";
import type { FeedEntry, ForgeThread } from "../../model/forge/thread.js";
import { shortHash, threadIdOf } from "../../model/ids.js";
import type { PendingRead } from "../../store/pending-reads.js";
import { TriageState } from "../../store/triage-state.js";
import type { TriageContext } from "../context.js";
import { recordNotification, recordThread } from "../notifications/record.js";
import { readHead, repeatReviewStatus } from "./read-head.js";

/** Reads a thread from its forge, and triages its new activity in one transaction. Returns whether there was any. */
export async function readPending(
  context: TriageContext,
  connection: ForgeConnection,
  { repository, number, is_pr, ...pending }: PendingRead,
  since: number,
  assertLocked: AssertLocked,
): Promise<boolean> {
  const { store, config } = context;
  const { name, forge } = connection;
  const ref = { repository, number, isPr: is_pr };
  const entry: FeedEntry | undefined = pending.entry ? JSON.parse(pending.entry) : undefined;
  const [{ stream, surfaceTo }, self] = [await connection.destinationOf(repository), await connection.login()];
  const thread = entry?.standalone ? undefined : await forge.readThread(ref);
  const threadId = threadIdOf(name, ref, forge.numbersOverlap);
  const found = notificationsOf({ forge: name, threadId, self, since, thread, entry });
  const own = thread && isSameLogin(thread.author, self);

  const stored = new TriageState(store.db, stream.id);
  const known = (await stored.rows.threads.get(stored.key(threadId)))?.thread;
  if (found.length === 0 && !own && !known) return false;
  const pullRead = thread?.pull && {
    connection,
    stream,
    threadId,
    known,
    own: own === true,
    thread: { ...thread, pull: thread.pull },
  };
  if (pullRead) found.push(...(await readHead(context, pullRead, since)));
  // Permissions are fetched before the stream is locked, and only for the authors of new activity.
  const [fresh, texts] = [
    await notYetStored(stored, found),
    thread ? await changedTexts(stored, threadId, thread) : [],
  ];
  const writers = new Set<string>();
  const actors = fresh.flatMap(({ notification, assigner }) => [notification.actor, assigner]);
  for (const login of new Set([...actors, ...texts.map(({ author }) => author)])) {
    if (login && (await connection.isWriter(repository, login))) writers.add(login);
  }

  const { title, url } = thread ?? entry ?? {};
  // A deleted thread counts as closed.
  const closed = entry?.standalone ? undefined : (thread?.closed ?? true);
  const update = { id: threadId, forge: name, repository, number, title, url, own, closed, pull: thread?.pull };
  await store.systemCommand(stream, async (session) => {
    await assertLocked();
    if (threadId) await recordThread(session, { ...update, is_pr: thread?.isPr ?? is_pr });
    for (const text of texts) {
      const value = { thread_id: threadId, text: { ...text, trusted: writers.has(text.author) } };
      await session.append({ $case: "thread_text_recorded", value });
    }
    for (const { notification, assigner, isByWriter = false } of await notYetStored(session.view, fresh)) {
      const { actor, timestamp, reason } = notification;
      // It would turn the waiting work into a review. A later read finds the push again, if it still needs one.
      if (reason === "new_push" && (await session.view.rows.threads.get(stored.key(threadId)))?.waiting_id) continue;
      const facts = {
        own: isSameLogin(actor, self),
        writer: isByWriter || writers.has(actor),
        assigner: assigner !== undefined && !writers.has(assigner) ? assigner : undefined,
        backlog: Date.parse(timestamp) < since,
      };
      await recordNotification(session, { ...facts, notification, threadId, surfaceTo }, config.notifiers);
    }
  });
  if (pullRead) await repeatReviewStatus(context, pullRead);
  return fresh.length > 0;
}

async function notYetStored(view: TriageState, found: readonly FoundNotification[]): Promise<FoundNotification[]> {
  // The map removes duplicates: an activity that moves between two pages during a read appears on both.
  const byKey = new Map(found.map((one) => [view.key(one.notification.id), one]));
  await view.rows.notifications.load(byKey.keys());
  const unknown: FoundNotification[] = [];
  for (const [key, one] of byKey) if (!(await view.rows.notifications.get(key))) unknown.push(one);
  return unknown;
}

/** Returns the new and edited texts. A deleted text is returned as empty, so that no agent is shown it any more. */
async function changedTexts(view: TriageState, threadId: string, { activity }: ForgeThread): Promise<ThreadText[]> {
  const rows = await view.db
    .selectFrom("thread_texts")
    .select(["key", "digest", sql<Omit<ThreadText, "text">>`text - 'text'`.as("heading")])
    .where("thread_key", "=", view.key(threadId))
    .execute();
  const digests = new Map(rows.map((row) => [row.key, row.digest]));
  const present = new Set(activity.flatMap(({ id, text }) => (text ? id : [])));
  const gone = rows.filter((row) => !present.has(row.heading.id) && row.digest !== shortHash(""));
  const written = activity.flatMap(({ id, actor: author, text, time }) =>
    text && digests.get(view.key(`${threadId}/${id}`)) !== shortHash(text)
      ? [{ id, author, text, created_at: new Date(time).toISOString(), trusted: false }]
      : [],
  );
  return [...written, ...gone.map(({ heading }) => ({ ...heading, text: "" }))];
}
