import type { Transaction } from "kysely";
import { quote, Refusal } from "../../../libs/contracts/refusal.js";
import { readTimeOrDate } from "../../../libs/domain/issues/read-time.js";
import type { Call } from "../../../libs/server/bus/call.js";
import { asLog } from "../../../libs/server/event-store/event-store.js";
import { positionAtTime, readHead } from "../../../libs/server/event-store/read-log.js";
import { retryStalePlan } from "../../../libs/server/sql/errors.js";
import { keyOf } from "../model/rows/keys.js";
import { Reader } from "./reader.js";
import type { TrackerTables } from "./tables.js";
import { TrackerState } from "./tracker-state.js";
import type { TrackerStore } from "./tracker-view.js";

/** A repository as it stood at one position. */
export class Snapshot extends TrackerState {
  static async at(trx: Transaction<TrackerTables>, repositoryId: string, ref: string): Promise<Snapshot> {
    const head = await readHead(asLog(trx), repositoryId);
    const position = await resolveRef(trx, repositoryId, ref, head);
    return new Snapshot(new Reader(trx, position === head ? undefined : position), repositoryId, position);
  }

  private constructor(
    reader: Reader,
    repositoryId: string,
    readonly position: number,
  ) {
    super(reader, repositoryId);
  }

  /** Passing it back gives the same answer. */
  get ref(): string {
    return String(this.position);
  }
}

/** Runs queries that all see the same moment. It takes no lock, so it holds up no write. */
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
  return consistentRead(store, async (trx) => read(await Snapshot.at(trx, call.repository.id, ref)));
}

export function isPosition(ref: string): boolean {
  return /^\d+$/.test(ref);
}

/** The position that a ref stands for: empty for `head`, a position, a time or a tag. */
export async function resolveRef(
  trx: Transaction<TrackerTables>,
  repositoryId: string,
  spelled: string,
  head: number,
): Promise<number> {
  const ref = spelled.trim();
  if (ref === "") return head;
  if (isPosition(ref)) {
    if (Number(ref) <= head) return Number(ref);
    throw new Refusal("ref_not_found", `The position ${quote(ref)} is past the newest, ${head}: give an earlier one.`, {
      ref,
    });
  }
  const time = readTimeOrDate(ref);
  if (time) return positionAtTime(asLog(trx), repositoryId, Date.parse(time));
  const tag = await trx
    .selectFrom("tags")
    .select("position")
    .where("key", "=", keyOf(repositoryId, ref))
    .executeTakeFirst();
  if (tag) return tag.position;
  throw new Refusal(
    "ref_not_found",
    `The ref ${quote(ref)} is not a position, an RFC 3339 time or a tag of this repository: see "muster tags".`,
    { ref },
  );
}
