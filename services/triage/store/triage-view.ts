import type { EventBody } from "../../../libs/contracts/event-body.js";
import { type Event, TriageSettings } from "../../../libs/contracts/index.js";
import type { EventStore } from "../../../libs/server/event-store/event-store.js";
import type { Session } from "../../../libs/server/event-store/session.js";
import type { View, Views } from "../../../libs/server/event-store/views.js";
import { projectDispatch } from "../dispatches/project.js";
import { projectInbox } from "../inbox/project.js";
import { projectNotification } from "../notifications/project.js";
import { flushCaches, RowCache } from "./row-cache.js";
import { keyOf, type Row, type TriageDatabase, type TriageTables, type ViewTables } from "./tables.js";

export type TriageStore = EventStore<TriageTables, TriageView>;
export type TriageSession = Session<TriageTables, TriageView>;

/** An event as projections want it. */
export interface Fact {
  readonly body: EventBody;
  readonly position: number;
  /** RFC 3339. */
  readonly time: string;
  readonly account: string;
  readonly repository: string;
}

const TABLES = [
  "triage_settings",
  "notifications",
  "threads",
  "thread_texts",
  "dispatches",
  "inbox_items",
  "pushes",
] as const satisfies (keyof ViewTables)[];

/** One repository's part of the views, for the length of a transaction. */
export class TriageView implements View {
  readonly rows: { readonly [Name in keyof ViewTables]: RowCache<ViewTables[Name]> };

  constructor(
    readonly db: TriageDatabase,
    readonly repositoryId: string,
  ) {
    this.rows = Object.fromEntries(TABLES.map((name) => [name, new RowCache(db, name)])) as unknown as typeof this.rows;
  }

  key(id: string): string {
    return keyOf(this.repositoryId, id);
  }

  /** The start of a new row. */
  row(id: string): Row {
    return { key: this.key(id), repository_id: this.repositoryId };
  }

  async settings(): Promise<TriageSettings> {
    return (await this.rows.triage_settings.get(this.key("")))?.settings ?? TriageSettings.fromPartial({});
  }

  async apply({ body, type, position, time, actor, repository }: Event): Promise<void> {
    if (!body || !time) throw new Error(`this version cannot read the event ${type} at position ${position}`);
    const fact = { body, position, time: time.toISOString(), account: actor?.account ?? "", repository };
    await projectNotification(this, fact);
    await projectDispatch(this, fact);
    await projectInbox(this, fact);
  }

  flush(): Promise<void> {
    return flushCaches(this.db, Object.values(this.rows));
  }
}

/** Opens views. Commands that wait for a stream say what they will read, so that their transaction fetches it at once. */
export class TriageViews implements Views<TriageTables, TriageView> {
  readonly #expected = new Map<string, { notification: string; thread: string }[]>();

  expect(repositoryId: string, notificationId: string, threadId: string): void {
    const expected = this.#expected.get(repositoryId) ?? [];
    expected.push({ notification: keyOf(repositoryId, notificationId), thread: keyOf(repositoryId, threadId) });
    this.#expected.set(repositoryId, expected);
  }

  async open(trx: TriageDatabase, repositoryId: string): Promise<TriageView> {
    const view = new TriageView(trx, repositoryId);
    const expected = this.#expected.get(repositoryId) ?? [];
    this.#expected.delete(repositoryId);
    await view.rows.notifications.load(expected.map(({ notification }) => notification));
    await view.rows.threads.load(expected.map(({ thread }) => thread));
    return view;
  }

  async clear(trx: TriageDatabase, repositoryId: string): Promise<void> {
    for (const table of TABLES) await trx.deleteFrom(table).where("repository_id", "=", repositoryId).execute();
  }
}
