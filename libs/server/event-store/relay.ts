import type { Kysely } from "kysely";
import type { Commit } from "./command-queue.js";
import type { LogTables } from "./log-tables.js";
import type { PublishedEvents } from "./published-events.js";
import { readEvents, type StoredEvent } from "./read-log.js";

/** What the relay knows of one stream. */
interface Lane {
  head: number;
  /** How far JetStream has got. Undefined when it has to be asked. */
  published: number | undefined;
  /** Just committed here, and so publishable without reading them back. */
  fresh: StoredEvent[];
  running: Promise<void> | undefined;
}

/** How often JetStream is checked for lost messages when nothing suggests a loss. */
const AUDIT_INTERVAL_MS = 20_000;

/**
 * Publishes the events table to JetStream, each stream in order.
 *
 * It stores no cursor and takes no lock. JetStream's last message says where to go on, so a lost disk heals itself.
 * Replicas that race publish the same events in the same order, and JetStream drops the repeats by their id.
 */
export class Relay {
  readonly #db: Kysely<LogTables>;
  readonly #jetStream: PublishedEvents;
  readonly #lanes = new Map<string, Lane>();
  /** Undefined while JetStream is in doubt. Nothing is published then, since it could land after a hole. */
  #auditedAt: number | undefined;
  #doubts = 0;
  #pass: Promise<void> = Promise.resolve();

  constructor(db: Kysely<LogTables>, jetStream: PublishedEvents) {
    this.#db = db;
    this.#jetStream = jetStream;
  }

  /** How many stored events are not known to be on JetStream. */
  get lag(): number {
    return [...this.#lanes.values()].reduce((sum, lane) => sum + Math.max(0, lane.head - (lane.published ?? 0)), 0);
  }

  /** Publishes a commit of this replica at once. If that fails, `runOnce` makes up for it and reports the cause. */
  committed({ streamId, head, events }: Commit): void {
    const lane = this.#lane(streamId, head);
    if (this.#auditedAt === undefined) return;
    lane.fresh = lane.fresh.concat(events);
    this.#advance(streamId, lane).catch(() => {});
  }

  /** JetStream may have lost messages, as after a reconnect. */
  doubt(): void {
    this.#auditedAt = undefined;
    this.#doubts += 1;
  }

  /** Publishes all that is stored and not yet on JetStream, whichever replica stored it. */
  runOnce(): Promise<void> {
    const pass = (): Promise<void> => this.#catchUp();
    this.#pass = this.#pass.then(pass, pass);
    return this.#pass;
  }

  async #catchUp(): Promise<void> {
    for (const { id, head } of await this.#db.selectFrom("streams").select(["id", "head"]).execute()) {
      this.#lane(id, head);
    }
    if (this.#auditedAt === undefined || Date.now() - this.#auditedAt > AUDIT_INTERVAL_MS) await this.#audit();
    const behind = [...this.#lanes].filter(([, lane]) => lane.published !== lane.head);
    await Promise.all(behind.map(([id, lane]) => this.#advance(id, lane)));
  }

  /** A lost last message leaves no gap for a subscriber to notice, so each stream's end is compared with ours. */
  async #audit(): Promise<void> {
    const doubts = this.#doubts;
    if (this.#auditedAt === undefined) {
      await Promise.allSettled([...this.#lanes.values()].map((lane) => lane.running));
      // This creates the JetStream stream if the disk was lost.
      await this.#jetStream.count();
    }
    const ends: { id: string; lane: Lane; believed: number | undefined; found: number }[] = [];
    for (const [id, lane] of this.#lanes) {
      if (!lane.running) ends.push({ id, lane, believed: lane.published, found: await this.#findEnd(id) });
    }
    // Counted after the ends were read, so that a stream that has grown meanwhile does not look short.
    const counts = await this.#jetStream.count();
    for (const { id, lane, believed, found } of ends) {
      const hasHole = (counts.get(id) ?? 0) < found;
      const firstPage = hasHole ? await readEvents(this.#db, id, 0) : undefined;
      if (lane.running || lane.published !== believed) continue;
      lane.published = hasHole ? 0 : found;
      lane.fresh = firstPage ?? lane.fresh;
    }
    // What was seen before a new doubt says nothing of the server that is there now.
    if (this.#doubts === doubts) this.#auditedAt = Date.now();
  }

  /** The position of JetStream's last event, if our log has that very event. After a restore it may not. */
  async #findEnd(streamId: string): Promise<number> {
    const last = await this.#jetStream.last(streamId);
    if (!last) return 0;
    const [ours] = await readEvents(this.#db, streamId, last.position - 1, 1);
    return ours?.event.id === last.id ? last.position : 0;
  }

  #advance(streamId: string, lane: Lane): Promise<void> {
    lane.running ??= this.#publishBacklog(streamId, lane).then(
      () => {
        lane.running = undefined;
        // A commit can slip in between the last look at the head and this callback.
        if (lane.fresh.length > 0 && this.#auditedAt !== undefined) return this.#advance(streamId, lane);
      },
      (error: unknown) => {
        lane.running = undefined;
        lane.fresh = [];
        this.doubt();
        throw error;
      },
    );
    return lane.running;
  }

  async #publishBacklog(streamId: string, lane: Lane): Promise<void> {
    let asked = false;
    while (this.#auditedAt !== undefined && (lane.published ?? 0) < lane.head) {
      let events = takeFollowing(lane);
      if (events.length === 0) {
        // Another replica stored these, and has most likely published them too.
        if (!asked) lane.published = Math.max(lane.published ?? 0, await this.#findEnd(streamId));
        events = await readEvents(this.#db, streamId, lane.published ?? 0);
      }
      asked = true;
      // The store may have been lost during those reads.
      if (this.#auditedAt === undefined) break;
      await this.#jetStream.publish(streamId, events);
      lane.published = events.at(-1)?.event.position ?? lane.published;
      if (events.length === 0) break;
    }
    lane.fresh = lane.fresh.filter(({ event }) => event.position > (lane.published ?? 0));
  }

  #lane(streamId: string, head: number): Lane {
    const lane = this.#lanes.get(streamId) ?? { head, published: undefined, fresh: [], running: undefined };
    lane.head = Math.max(lane.head, head);
    this.#lanes.set(streamId, lane);
    return lane;
  }
}

/** Empties `fresh`, and gives those of its events that follow on what is published without a gap. */
function takeFollowing(lane: Lane): StoredEvent[] {
  const next = (lane.published ?? 0) + 1;
  const unpublished = lane.fresh.splice(0).filter(({ event }) => event.position >= next);
  const gap = unpublished.findIndex(({ event }, index) => event.position !== next + index);
  return gap === -1 ? unpublished : unpublished.slice(0, gap);
}
