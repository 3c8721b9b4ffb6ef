import { sql } from "kysely";
import type { ThreadText } from "../../../libs/contracts/index.js";
import type { FeedEntry, ForgeThread } from "../forge-clients/forge.js";
import { isSameLogin } from "../forge-clients/mentions.js";
import type { Notifiers } from "../inbox/items.js";
import { triage } from "../notifications/triage.js";
import { digest } from "../store/ids.js";
import { type TriageStore, TriageView } from "../store/triage-view.js";
import { observeThread, type Sighting, threadIdOf } from "../threads/observe.js";
import type { ForgeConnection } from "./connection.js";
import { type Happening, happeningsOf } from "./happenings.js";
import type { PendingRead } from "./pending-reads.js";

export interface ReadParts {
  readonly store: TriageStore;
  readonly connection: ForgeConnection;
  readonly notifiers: Notifiers;
}

/** Reads a thread from its forge, and triages what is new in it in one transaction. Gives whether anything was. */
export async function readPending(
  { store, connection, notifiers }: ReadParts,
  { repository, number, is_pr, ...pending }: PendingRead,
  since: number,
): Promise<boolean> {
  const { name, forge } = connection;
  const ref = { repository, number, isPr: is_pr };
  const entry: FeedEntry | undefined = pending.entry ? JSON.parse(pending.entry) : undefined;
  const [{ stream, surfaceTo }, self] = [await connection.homeOf(repository), await connection.login()];
  const thread = entry?.standalone ? undefined : await forge.readThread(ref);
  const threadId = threadIdOf(name, ref, forge.numbersOverlap);
  const found = happeningsOf({ forge: name, threadId, self, since, thread, entry });
  const own = thread && isSameLogin(thread.author, self);

  const stored = new TriageView(store.db, stream.id);
  if (found.length === 0 && !own && !(await stored.rows.threads.get(stored.key(threadId)))) return false;
  // The forge is asked before the stream is locked, and only about the people behind what is new.
  const [news, texts] = [await unknownOf(stored, found), thread ? await changedTexts(stored, threadId, thread) : []];
  const writers = new Set<string>();
  const actors = news.flatMap(({ notification, assigner }) => [notification.actor, assigner]);
  for (const login of new Set([...actors, ...texts.map(({ author }) => author)])) {
    if (login && (isSameLogin(login, self) || (await forge.canWrite(repository, login)))) writers.add(login);
  }

  const { title, url } = thread ?? entry ?? {};
  // A thread that has been deleted is as good as closed.
  const closed = entry?.standalone ? undefined : (thread?.closed ?? true);
  const sighting: Sighting = {
    id: threadId,
    forge: name,
    repository,
    number,
    is_pr: thread?.isPr ?? is_pr,
    title,
    url,
    own,
    closed,
  };
  await store.systemCommand(stream, async (session) => {
    if (threadId) await observeThread(session, sighting, thread?.pull);
    for (const text of texts) {
      const value = { thread_id: threadId, text: { ...text, trusted: writers.has(text.author) } };
      await session.append({ $case: "thread_text_recorded", value });
    }
    for (const { notification, assigner } of await unknownOf(session.view, news)) {
      const { actor, timestamp } = notification;
      const facts = {
        own: isSameLogin(actor, self),
        writer: writers.has(actor),
        assigner: assigner !== undefined && !writers.has(assigner) ? assigner : undefined,
        backlog: Date.parse(timestamp) < since,
      };
      await triage(session, { ...facts, notification, threadId, surfaceTo }, notifiers);
    }
  });
  return news.length > 0;
}

async function unknownOf(view: TriageView, happenings: readonly Happening[]): Promise<Happening[]> {
  // Activity that moves between two pages while they are read is in both.
  const byKey = new Map(happenings.map((one) => [view.key(one.notification.id), one]));
  await view.rows.notifications.load(byKey.keys());
  const unknown: Happening[] = [];
  for (const [key, one] of byKey) if (!(await view.rows.notifications.get(key))) unknown.push(one);
  return unknown;
}

/** One that has been deleted or emptied comes with no text, so that no agent is told what was taken back. */
async function changedTexts(view: TriageView, threadId: string, { activity }: ForgeThread): Promise<ThreadText[]> {
  const rows = await view.db
    .selectFrom("thread_texts")
    .select(["key", "digest", sql<Omit<ThreadText, "text">>`text - 'text'`.as("heading")])
    .where("thread_key", "=", view.key(threadId))
    .execute();
  const digests = new Map(rows.map((row) => [row.key, row.digest]));
  const present = new Set(activity.flatMap(({ id, text }) => (text ? id : [])));
  const gone = rows.filter((row) => !present.has(row.heading.id) && row.digest !== digest(""));
  const written = activity.flatMap(({ id, actor: author, text, time }) =>
    text && digests.get(view.key(`${threadId}/${id}`)) !== digest(text)
      ? [{ id, author, text, created_at: new Date(time).toISOString(), trusted: false }]
      : [],
  );
  return [...written, ...gone.map(({ heading }) => ({ ...heading, text: "" }))];
}
