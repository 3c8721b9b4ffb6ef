import type { SourceItem } from "../../../libs/contracts/index.js";
import type { Credential } from "../../../libs/server/forge-api/credential.js";
import type { MoveResult } from "../model/decide-write-back.js";
import type { Fault } from "../model/fault.js";
import type { Item, Ref } from "../model/item.js";
import type { Move } from "../model/status.js";

/** Reads and writes one kind of source. A backend keeps no state between calls. */
export interface Backend {
  /** If this throws, the pages returned so far are kept, and no item is treated as deleted. */
  read(request: ReadRequest): AsyncIterable<Page>;
  /** Checks again, and returns the items that really are gone. Needed if a read can skip an item that exists. */
  confirmGone?(absent: readonly Ref[]): Promise<Ref[]>;
  /** Reads the item's status first, and does nothing if the move has been made already. */
  move(item: SourceItem, move: Move): Promise<MoveResult>;
  /** Does nothing if the item has a comment with this id. Returns false if the item cannot have comments. */
  comment(item: SourceItem, comment: Comment): Promise<boolean>;
}

export interface ReadRequest {
  /** Items unchanged since this time, in milliseconds, may be left out. Undefined asks for all items. */
  readonly since: number | undefined;
  /** The `resume` of the last page of an interrupted read that this read continues. */
  readonly resume: string | undefined;
  /** The keys of the items that had no fault when they were last read. */
  readonly known: ReadonlySet<string>;
  /** The stored items that the backend may keep with `missingFault` if their absence looks accidental. */
  readonly keepable: readonly Ref[];
  /** Returns the `handle` of every stored item. */
  handles(): Promise<string[]>;
}

interface Page {
  readonly entries: readonly (Item | Fault)[];
  /** The keys of known items that are still there, and were not read again. */
  readonly unchanged?: readonly string[];
  /** The position from which an interrupted read can continue after this page. */
  readonly resume?: string | undefined;
  /** True if the read lists every item, even though it had a `since`. */
  readonly complete?: boolean;
}

export interface Comment {
  /** A UUID, which is the same for each attempt. */
  readonly id: string;
  readonly author: string;
  readonly text: string;
  readonly created_at: string;
}

/** What a backend needs from the service. */
export interface BackendContext {
  readonly source: string;
  readonly signal: AbortSignal;
  /** Returns the token in an environment variable, and throws if the variable is not set. */
  token(variable: string): string;
  /** Calls `create` only the first time, so that a token is kept from one sync to the next. */
  keep(create: () => Credential): Credential;
  /** Returns the name of the source that reads another repository or team on the same server, if there is one. */
  sourceFor(place: string): string | undefined;
}

/** A source cannot be read or written. The message is a clause that says what to do, and contains no secret. */
export class SourceError extends Error {
  override readonly name = "SourceError";
}

/** A read starts this long before `since`, because the server's clock may differ and its listings may lag. */
const OVERLAP_MS = 120_000;

export function withOverlap(since: number): string {
  return new Date(since - OVERLAP_MS).toISOString();
}

/** Formats a comment for a forge or Linear. All of Muster's comments come from one account, so it names the author. */
export function withAuthor({ author, text }: Comment): string {
  return `**${author}** in Muster:\n\n${text}`;
}
