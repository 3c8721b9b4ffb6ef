import type { Event } from "../../../../libs/contracts/index.js";
import { Follower } from "../../../../libs/server/event-store/follower.js";
import { lookUpRepository } from "../../../../libs/server/event-store/look-up-repository.js";
import { itemIdOf } from "../../model/decide-inbox.js";
import type { ItemDraft } from "../../model/item-drafts.js";
import { endingOf } from "../../model/item-endings.js";
import type { TriageDatabase, TriageTables } from "../../store/tables.js";
import { causedBy } from "../caused-by.js";
import type { TriageContext } from "../context.js";
import { addItems } from "./add-items.js";
import { resolveItems } from "./resolve-items.js";

/** Drafts inbox items from another service's events. To add a producer, list it in `service.ts`. */
export interface InboxProducer {
  readonly service: string;
  /** Receives a repository's events in order. Its writes to `trx` commit together with the follower's position. */
  read(events: readonly Event[], repositoryId: string, trx: TriageDatabase): Promise<ItemDraft[]> | ItemDraft[];
  /** Deletes what `read` has written for a repository, before a rebuild. */
  clear?(repositoryId: string, trx: TriageDatabase): Promise<void>;
}

/**
 * Returns a follower that adds a producer's items to the inboxes, and resolves them. The items commit before the
 * follower's position, and their ids come from their events, so a crash between the two commits neither loses nor
 * duplicates an item.
 */
export function followForInbox(context: TriageContext, producer: InboxProducer): Follower<TriageTables> {
  const name = `inbox-${producer.service}`;
  return new Follower(context, context.sideDb, {
    name,
    service: producer.service,
    clear: async (trx, repositoryId) => producer.clear?.(repositoryId, trx),
    async handle(trx, repositoryId, events) {
      const drafts = (await producer.read(events, repositoryId, trx)).filter(
        ({ accounts, toMaintainers, except }) => toMaintainers || accounts.some((account) => account !== except),
      );
      const endings = events.flatMap(endingOf);
      const isFresh = await markHandled(trx, `${name} ${repositoryId}`, drafts, endings);
      const fresh = drafts.filter(isFresh);
      if (fresh[0]) await addDrafts(context, fresh, repositoryId, fresh[0].event.repository);
      await resolveItems(context, repositoryId, endings.filter(isFresh));
    },
  });
}

async function addDrafts(
  context: TriageContext,
  drafts: readonly ItemDraft[],
  repository_id: string,
  repository: string,
): Promise<void> {
  const accounts = [...new Set(drafts.flatMap((draft) => draft.accounts))];
  const request = {
    repository_id,
    repository,
    accounts,
    with_maintainers: drafts.some(({ toMaintainers }) => toMaintainers),
  };
  const { stream, readers, maintainers } = await lookUpRepository(context.bus, request);
  const commands = drafts.map(({ event, content, accounts, toMaintainers, except }) => {
    const items = [...accounts.flatMap((name) => readers.get(name) ?? []), ...(toMaintainers ? maintainers : [])]
      .filter((account) => account !== except)
      .map((account) => ({ ...content, account, id: itemIdOf(stream.id, account, event.id) }));
    return addItems(context, stream, items, causedBy(event));
  });
  await Promise.all(commands);
}

type Caused = Readonly<{ event: Event }>;

/** Returns a test that fails for the events that are older than the inbox, or that a rebuild is replaying. */
async function markHandled(
  trx: TriageDatabase,
  key: string,
  drafts: readonly Caused[],
  endings: readonly Caused[],
): Promise<(caused: Caused) => boolean> {
  if (drafts.length + endings.length === 0) return () => false;
  const start = await trx.selectFrom("inbox_start").select("time").executeTakeFirstOrThrow();
  const handled =
    (await trx.selectFrom("told_streams").select("position").where("key", "=", key).executeTakeFirst())?.position ?? 0;
  // Endings need no record: one that follows the last item can safely be applied again.
  const position = drafts.at(-1)?.event.position ?? 0;
  if (position > handled) {
    await trx
      .insertInto("told_streams")
      .values({ key, position })
      .onConflict((conflict) => conflict.column("key").doUpdateSet({ position }))
      .execute();
  }
  return ({ event }) => event.position > handled && Number(event.time) >= start.time;
}
