import { type Kysely, sql } from "kysely";
import type { LogTables } from "./log-tables.js";

/** An event's position in its stream, and its sequence number on JetStream. */
export interface Mark {
  readonly position: number;
  readonly sequence: number;
}

/**
 * Remembers each stream's last published event. Once a retention limit has discarded all of a stream's messages, only
 * this tells the relay that they were published. An outdated mark costs nothing but duplicates.
 */
export class PublishedMarks {
  readonly #db: Kysely<LogTables>;
  readonly #marks = new Map<string, Mark>();
  readonly #unsaved = new Set<string>();

  constructor(db: Kysely<LogTables>) {
    this.#db = db;
  }

  set(streamId: string, mark: Mark): void {
    const known = this.#marks.get(streamId);
    if (known?.position === mark.position && known.sequence === mark.sequence) return;
    this.#marks.set(streamId, mark);
    this.#unsaved.add(streamId);
  }

  /** Reads the database too, because another replica may have published later events. */
  async get(streamId: string): Promise<Mark | undefined> {
    const query = this.#db.selectFrom("published_streams").select(["position", "sequence"]);
    const stored = await query.where("stream_id", "=", streamId).executeTakeFirst();
    const own = this.#marks.get(streamId);
    return own && own.position >= (stored?.position ?? 0) ? own : stored;
  }

  async save(): Promise<void> {
    // The ids are sorted, so that two replicas lock the rows in the same order.
    const ids = [...this.#unsaved].sort();
    if (ids.length === 0) return;
    const marks = ids.map((id) => this.#marks.get(id));
    await sql`
      insert into published_streams (stream_id, position, sequence)
      select * from unnest(
        ${ids}::text[], ${marks.map((mark) => mark?.position)}::bigint[], ${marks.map((mark) => mark?.sequence)}::bigint[]
      )
      on conflict (stream_id) do update set position = excluded.position, sequence = excluded.sequence
      where excluded.position >= published_streams.position`.execute(this.#db);
    for (const [index, id] of ids.entries()) if (this.#marks.get(id) === marks[index]) this.#unsaved.delete(id);
  }
}
