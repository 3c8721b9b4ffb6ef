import type { Transaction } from "kysely";
import { quote, Refusal } from "../../../libs/contracts/refusal.js";
import { readTimeOrDate } from "../../../libs/domain/issues/read-time.js";
import type { Call } from "../../../libs/server/bus/call.js";
import { asLog } from "../../../libs/server/event-store/event-store.js";
import { positionAtTime, readHead } from "../../../libs/server/event-store/read-log.js";
import { retryStalePlan } from "../../../libs/server/sql/errors.js";
import { isPosition } from "../model/history/decide-tag.js";
import { keyOf } from "../model/rows/keys.js";
import type { TrackerTables } from "./tables.js";
import { TrackerState } from "./tracker-state.js";
import type { TrackerStore } from "./tracker-view.js";

/** A read-only state of a repository at one position. */
export class Snapshot extends TrackerState {
  static async open(trx: Transaction<TrackerTables>, repositoryId: string, ref: string): Promise<Snapshot> {
    const head = await readHead(asLog(trx), repositoryId);
    const position = await resolveRef(trx, repositoryId, ref, head);
    return new Snapshot(trx, repositoryId, position, head);
  }

  private constructor(
    trx: Transaction<TrackerTables>,
    repositoryId: string,
    readonly position: number,
    head: number,
  ) {
    super(trx, repositoryId, position === head ? undefined : position);
  }

  /** The ref with which a caller can read this same state again. */
  get ref(): string {
    return String(this.position);
  }
}

/** Runs queries in one repeatable-read transaction. It takes no lock, so it blocks no write. */
export function consistentRead<Result>(
  store: TrackerStore,
  queries: (trx: Transaction<TrackerTables>) => Promise<Result>,
): Promise<Result> {
  const transaction = store.db.transaction().setIsolationLevel("repeatable read").setAccessMode("read only");
  return retryStalePlan(() => transaction.execute(queries));
}

/** Reads the call's repository at a ref. */
export function readAt<Result>(
  store: TrackerStore,
  call: Call,
  ref: string,
  read: (snapshot: Snapshot) => Promise<Result>,
): Promise<Result> {
  return consistentRead(store, async (trx) => read(await Snapshot.open(trx, call.repository.id, ref)));
}

/** Converts a ref to a position. A ref is a position, a time or a tag, or is empty for the newest position, `head`. */
export async function resolveRef(
  trx: Transaction<TrackerTables>,
  repositoryId: string,
  input: string,
  head: number,
): Promise<number> {
  const ref = input.trim();
  if (ref === "") return head;
  const notFound = (message: string): Refusal => new Refusal("ref_not_found", message, { ref });
  if (isPosition(ref)) {
    if (Number(ref) <= head) return Number(ref);
    throw notFound(`The position ${quote(ref)} is past the newest, ${head}: give an earlier one.`);
  }
  const time = readTimeOrDate(ref);
  if (time) return positionAtTime(asLog(trx), repositoryId, Date.parse(time));
  const tag = await trx
    .selectFrom("tags")
    .select("position")
    .where("key", "=", keyOf(repositoryId, ref))
    .executeTakeFirst();
  if (tag) return tag.position;
  throw notFound(`The ref ${quote(ref)} is not a position, an RFC 3339 time or a tag: see "muster tags".`);
}
