import type { Kysely } from "kysely";
import type { Commit } from "./command-queue.js";
import type { LogTables } from "./log-tables.js";
import type { PublishedEvents } from "./published-events.js";
import { PublishedMarks } from "./published-marks.js";
import { readEvents, readTotal, type StoredEvent } from "./read-log.js";

/** What the relay knows of one stream. */
interface Progress {
  head: number;
  /** The position of the last event on JetStream, or undefined if that is not known yet. */
  published: number | undefined;
  /** Events that this replica has just committed, which can be published without reading them from the database. */
  fresh: StoredEvent[];
  running: Promise<void> | undefined;
  /** How many of the published events JetStream lacked at the last check, because a limit or a redaction had removed them. */
  discarded?: number;
}

/** How often JetStream is checked for lost messages when nothing suggests a loss. */
const VERIFY_INTERVAL_MS = 20_000;

/**
 * Publishes the events table to JetStream, each stream in order.
 *
 * It takes no lock. It continues after JetStream's last message, so it also refills a lost disk. Messages that a
 * retention limit has discarded are not published again.
 * Replicas that race publish the same events in the same order, and JetStream drops the duplicates by their id.
 */
export class Relay {
  readonly #db: Kysely<LogTables>;
  readonly #jetStream: PublishedEvents;
  readonly #marks: PublishedMarks;
  readonly #streams = new Map<string, Progress>();
  /** Undefined while JetStream may have lost messages. Nothing is published then, because it could follow a gap. */
  #verifiedAt: number | undefined;
  #invalidations = 0;
  #pass: Promise<void> = Promise.resolve();

  constructor(db: Kysely<LogTables>, jetStream: PublishedEvents) {
    this.#db = db;
    this.#jetStream = jetStream;
    this.#marks = new PublishedMarks(db);
  }

  /** How many stored events are not known to be on JetStream. */
  get lag(): number {
    return [...this.#streams.values()].reduce(
      (sum, progress) => sum + Math.max(0, progress.head - (progress.published ?? 0)),
      0,
    );
  }

  /** Publishes a commit of this replica at once. If that fails, `runOnce` retries and reports the cause. */
  committed({ streamId, head, events }: Commit): void {
    const progress = this.#progress(streamId, head);
    if (this.#verifiedAt === undefined) return;
    progress.fresh = progress.fresh.concat(events);
    this.#advance(streamId, progress).catch(() => {});
  }

  /** Call this when JetStream may have lost messages, as after a reconnect. */
  invalidate(): void {
    this.#verifiedAt = undefined;
    this.#invalidations += 1;
    // A redaction may rewrite these events before they can be published.
    for (const progress of this.#streams.values()) progress.fresh = [];
  }

  /** Publishes all that is stored and not yet on JetStream, whichever replica stored it. */
  runOnce(): Promise<void> {
    const pass = (): Promise<void> => this.#catchUp();
    this.#pass = this.#pass.then(pass, pass);
    return this.#pass;
  }

  async #catchUp(): Promise<void> {
    const total = await readTotal(this.#db);
    if (total !== [...this.#streams.values()].reduce((sum, { head }) => sum + head, 0)) {
      for (const { id, head } of await this.#db.selectFrom("streams").select(["id", "head"]).execute())
        this.#progress(id, head);
    }
    if (this.#verifiedAt === undefined || Date.now() - this.#verifiedAt > VERIFY_INTERVAL_MS) await this.#verify();
    const behind = [...this.#streams].filter(([, progress]) => progress.published !== progress.head);
    await Promise.all(behind.map(([id, progress]) => this.#advance(id, progress)));
    await this.#marks.save();
  }

  /** A lost last message leaves no gap for a subscriber to notice, so each stream's end is compared with the log's. */
  async #verify(): Promise<void> {
    const invalidations = this.#invalidations;
    const isRoutine = this.#verifiedAt !== undefined;
    if (!isRoutine) await Promise.allSettled([...this.#streams.values()].map((progress) => progress.running));
    // This creates the JetStream stream if the disk was lost.
    const before = await this.#jetStream.count();
    const ends: { id: string; progress: Progress; expected: number | undefined; found: number }[] = [];
    for (const [id, progress] of this.#streams) {
      // A routine check reads the end only of a stream whose number of messages is not the expected one.
      const isWhole = isRoutine && (before.get(id) ?? 0) + (progress.discarded ?? 0) === progress.published;
      if (!progress.running && !isWhole)
        ends.push({ id, progress, expected: progress.published, found: await this.#findEnd(id) });
    }
    // Counted after the ends were read, so that a stream that has grown meanwhile does not look short.
    const counts = ends.length > 0 ? await this.#jetStream.count() : before;
    // The messages that a redaction has deleted are not lost.
    const redacted = ends.length > 0 ? await this.#countRedacted() : undefined;
    const isShort = ({ id, found }: { id: string; found: number }): boolean =>
      (counts.get(id) ?? 0) + (redacted?.get(id) ?? 0) < found;
    const hasDiscarded = ends.some(isShort) && (await this.#jetStream.retention()).hasDiscarded;
    for (const { id, progress, expected, found } of ends) {
      const hasGap = !hasDiscarded && isShort({ id, found });
      const firstPage = hasGap ? await readEvents(this.#db, id, 0) : undefined;
      if (progress.running || progress.published !== expected) continue;
      progress.published = hasGap ? 0 : found;
      progress.discarded = hasGap ? 0 : Math.max(0, found - (counts.get(id) ?? 0));
      progress.fresh = firstPage ?? progress.fresh;
    }
    // After a reconnect during the check, the result may describe a different server, so it does not count.
    if (this.#invalidations === invalidations) this.#verifiedAt = Date.now();
  }

  async #countRedacted(): Promise<Map<string, number>> {
    const streams = this.#db.selectFrom("streams").select(["id", "redacted_events"]).where("redacted_events", ">", 0);
    return new Map((await streams.execute()).map(({ id, redacted_events }) => [id, redacted_events]));
  }

  /** The position of JetStream's last event, or 0 if the log does not have that event, as after a restore. */
  async #findEnd(streamId: string): Promise<number> {
    const last = await this.#jetStream.last(streamId);
    if (!last) return this.#findDiscardedEnd(streamId);
    const { id, position } = last.event;
    const [ours] = await readEvents(this.#db, streamId, position - 1, 1);
    if (ours?.event.id !== id) return 0;
    this.#marks.set(streamId, { position, sequence: last.sequence });
    return position;
  }

  /** For a stream with no message on JetStream: its last published position if a limit discarded that event, or else 0. */
  async #findDiscardedEnd(streamId: string): Promise<number> {
    const mark = await this.#marks.get(streamId);
    return mark && mark.sequence < (await this.#jetStream.retention()).firstSequence ? mark.position : 0;
  }

  #advance(streamId: string, progress: Progress): Promise<void> {
    progress.running ??= this.#publishBacklog(streamId, progress).then(
      () => {
        progress.running = undefined;
        // A commit can arrive between the last check of the head and this callback.
        if (progress.fresh.length > 0 && this.#verifiedAt !== undefined) return this.#advance(streamId, progress);
      },
      (error: unknown) => {
        progress.running = undefined;
        this.invalidate();
        throw error;
      },
    );
    return progress.running;
  }

  async #publishBacklog(streamId: string, progress: Progress): Promise<void> {
    let asked = false;
    while (this.#verifiedAt !== undefined && (progress.published ?? 0) < progress.head) {
      let events = takeFollowing(progress);
      if (events.length === 0) {
        // Another replica stored these, and has most likely published them too.
        if (!asked) progress.published = Math.max(progress.published ?? 0, await this.#findEnd(streamId));
        events = await readEvents(this.#db, streamId, progress.published ?? 0);
      }
      asked = true;
      // JetStream may have lost its messages during those reads.
      if (this.#verifiedAt === undefined) break;
      const position = events.at(-1)?.event.position;
      if (position === undefined) break;
      this.#marks.set(streamId, { position, sequence: await this.#jetStream.publish(streamId, events) });
      progress.published = position;
    }
    progress.fresh = progress.fresh.filter(({ event }) => event.position > (progress.published ?? 0));
  }

  #progress(streamId: string, head: number): Progress {
    const progress = this.#streams.get(streamId) ?? { head, published: undefined, fresh: [], running: undefined };
    progress.head = Math.max(progress.head, head);
    this.#streams.set(streamId, progress);
    return progress;
  }
}

/** Empties `fresh`, and returns the events in it that continue the published ones without a gap. */
function takeFollowing(progress: Progress): StoredEvent[] {
  const next = (progress.published ?? 0) + 1;
  const unpublished = progress.fresh.splice(0).filter(({ event }) => event.position >= next);
  const gap = unpublished.findIndex(({ event }, index) => event.position !== next + index);
  return gap === -1 ? unpublished : unpublished.slice(0, gap);
}
