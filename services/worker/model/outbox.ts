import {
  type EntryKind,
  type EntrySource,
  entrySize,
  MAX_APPEND_BYTES,
  MAX_APPEND_ENTRIES,
} from "../../../libs/domain/runs/transcript.js";

export interface Entry {
  readonly at: string;
  readonly kind: EntryKind;
  readonly source: EntrySource;
  readonly text: string;
  readonly tool?: string;
  readonly tool_id?: string;
  readonly is_error?: boolean;
}

interface Waiting {
  entry: Entry;
  readonly offset: number;
  size: number;
}

/** How much may wait to be sent: this much of the transcript's start, and as much again of its end. */
const MAX_WAITING_BYTES = 1024 * 1024;
/** Counted for each entry, so that many small ones are limited too. */
const ENTRY_BYTES = 200;
const MAX_JOINED_BYTES = 16 * 1024;

/** The entries of a transcript that wait to be sent. When too many wait, those in the middle are dropped. */
export class Outbox {
  readonly #start: Waiting[] = [];
  readonly #end: Waiting[] = [];
  #startBytes = 0;
  #endBytes = 0;
  #length = 0;

  get isEmpty(): boolean {
    return this.#start.length + this.#end.length === 0;
  }

  /** The entry's text must be well-formed, and smaller than one append. */
  add(entry: Entry): void {
    const isStart = this.#startBytes < MAX_WAITING_BYTES;
    const queue = isStart ? this.#start : this.#end;
    const [last, size] = [queue.at(-1), entrySize(entry)];
    const isJoined = last !== undefined && continues(last.entry, entry) && last.size + size <= MAX_JOINED_BYTES;
    if (isJoined) {
      last.entry = { ...last.entry, text: last.entry.text + entry.text };
      last.size += size;
    } else queue.push({ entry, offset: this.#length, size });
    this.#length += size;
    const added = size + (isJoined ? 0 : ENTRY_BYTES);
    if (isStart) this.#startBytes += added;
    else this.#endBytes += added;
    while (this.#endBytes > MAX_WAITING_BYTES) this.#shift();
  }

  /** Removes the entries for one append. They have no gap between them. */
  take(): { offset: number; entries: Entry[] } {
    const next = (): Waiting | undefined => this.#start[0] ?? this.#end[0];
    const offset = next()?.offset ?? this.#length;
    const entries: Entry[] = [];
    let bytes = 0;
    for (let one = next(); one?.offset === offset + bytes; one = next()) {
      if (bytes + one.size > MAX_APPEND_BYTES || entries.length === MAX_APPEND_ENTRIES) break;
      if (!this.#start.shift()) this.#shift();
      entries.push(one.entry);
      bytes += one.size;
    }
    return { offset, entries };
  }

  #shift(): void {
    this.#endBytes -= (this.#end.shift()?.size ?? 0) + ENTRY_BYTES;
  }
}

function continues(before: Entry, entry: Entry): boolean {
  const isStream = entry.kind === "text" || entry.kind === "output";
  return isStream && before.kind === entry.kind && before.source === entry.source;
}
