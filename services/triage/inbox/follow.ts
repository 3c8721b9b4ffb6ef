import type { Event } from "../../../libs/contracts/index.js";
import { Follower } from "../../../libs/server/event-store/follower.js";
import type { Cause } from "../../../libs/server/event-store/session.js";
import type { ServiceContext } from "../../../libs/server/runtime/service.js";
import { findAudience } from "../audience.js";
import type { TriageDatabase, TriageTables } from "../store/tables.js";
import type { TriageStore } from "../store/triage-view.js";
import { type Content, deliver } from "./items.js";

/** Says that some accounts should hear of an event. Whoever cannot see its repository will not. */
export interface Notice {
  readonly event: Event;
  readonly accounts: readonly string[];
  /** The repository's maintainers hear too. */
  readonly toMaintainers?: boolean;
  /** An account that knows already. */
  readonly except?: string;
  readonly content: Content;
}

/** Another service whose events can need a person. To add one, write it and list it in `service.ts`. */
export interface InboxSource {
  readonly service: string;
  /** Gets a repository's events in order. What it writes to `trx` commits with the position that has been reached. */
  read(events: readonly Event[], repositoryId: string, trx: TriageDatabase): Promise<Notice[]> | Notice[];
  /** Deletes what `read` has written for a repository, ahead of a rebuild. */
  clear?(repositoryId: string, trx: TriageDatabase): Promise<void>;
}

/**
 * Turns a source's events into inbox items. The items commit before the follower's position does, and are named for
 * their event, so a crash between the two neither loses nor doubles one.
 *
 * @param db Not the store's pool: a follower holds a connection while it waits for the store to get one.
 */
export function followForInbox(
  context: ServiceContext,
  store: TriageStore,
  db: TriageDatabase,
  source: InboxSource,
): Follower<TriageTables> {
  const name = `inbox-${source.service}`;

  const tell = async (notices: readonly Notice[], repository: string): Promise<void> => {
    const names = [...new Set(notices.flatMap(({ accounts }) => accounts))];
    const with_maintainers = notices.some(({ toMaintainers }) => toMaintainers);
    const { stream, ...audience } = await findAudience(context.bus, repository, names, { with_maintainers });
    const deliveries = notices.map(({ event, content, accounts, toMaintainers, except }) => {
      const named = accounts.flatMap((given) => audience.accounts.get(given) ?? []);
      const letters = [...named, ...(toMaintainers ? audience.maintainers : [])]
        .filter((account) => account !== except)
        .map((account) => ({ account, happening: event.id, content }));
      return store.systemCommand(
        stream,
        (session) => deliver(session, letters, context.config.notifiers),
        causedBy(event),
      );
    });
    await Promise.all(deliveries);
  };

  return new Follower(context, db, {
    name,
    source: source.service,
    clear: async (trx, repositoryId) => source.clear?.(repositoryId, trx),
    async handle(trx, repositoryId, events) {
      const notices = (await source.read(events, repositoryId, trx)).filter(
        ({ accounts, toMaintainers, except }) => toMaintainers || accounts.some((account) => account !== except),
      );
      const news = await keepNews(trx, `${name} ${repositoryId}`, notices);
      if (news[0]) await tell(news, news[0].event.repository);
    },
  });
}

export function causedBy(event: Event): Partial<Cause> {
  return { correlationId: event.correlation_id, causationId: event.id, traceContext: event.trace_context };
}

/** Leaves out the history from before there was an inbox, and what a rebuild goes through a second time. */
async function keepNews(trx: TriageDatabase, key: string, notices: readonly Notice[]): Promise<Notice[]> {
  const position = notices.at(-1)?.event.position;
  if (position === undefined) return [];
  const start = await trx.selectFrom("inbox_start").select("time").executeTakeFirstOrThrow();
  const told =
    (await trx.selectFrom("told_streams").select("position").where("key", "=", key).executeTakeFirst())?.position ?? 0;
  if (position <= told) return [];
  await trx
    .insertInto("told_streams")
    .values({ key, position })
    .onConflict((conflict) => conflict.column("key").doUpdateSet({ position }))
    .execute();
  return notices.filter(({ event }) => event.position > told && Number(event.time) >= start.time);
}
