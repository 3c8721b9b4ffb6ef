import type { Transaction } from "kysely";
import { z } from "zod";
import type { ReadyWorkRequest, ReadyWorkResponse } from "../../../../libs/contracts/index.js";
import { pageLimit, readPageToken, writePageToken } from "../../../../libs/contracts/paging.js";
import { quote } from "../../../../libs/contracts/refusal.js";
import { readTimeOrDate } from "../../../../libs/domain/issues/read-time.js";
import type { Call } from "../../../../libs/server/bus/call.js";
import { asLog } from "../../../../libs/server/event-store/event-store.js";
import { invalidField } from "../../model/arguments.js";
import { readFilter } from "../../model/issues/filter.js";
import { type CardRow, toCard } from "../../model/issues/messages.js";
import { timeOfMs } from "../../model/time.js";
import { checkFilter } from "../../store/issue-filter.js";
import { consistentRead, Snapshot } from "../../store/snapshot.js";
import type { TrackerTables } from "../../store/tables.js";
import type { TrackerStore } from "../../store/tracker-view.js";
import { type Grouping, readCards } from "./cards.js";
import { countMatching } from "./counts.js";

const pageToken = z.object({ ref: z.string(), group: z.int().min(0).max(9), rank: z.string(), repository: z.string() });

/** The repositories that a response covers, and the ref with which the same response can be read again. */
interface Scope {
  readonly ref: string;
  readonly repositories: readonly { name: string; snapshot: Snapshot }[];
}

export function readyWork(store: TrackerStore, request: ReadyWorkRequest, call: Call): Promise<ReadyWorkResponse> {
  const filter = { ...readFilter(request.filter), ready: true };
  const [grouping, limit] = [readOrder(request.order), pageLimit(request.limit)];
  const last = readPageToken(request.page_token, pageToken);

  return consistentRead(store, async (trx) => {
    const openScope = call.context.repository ? oneRepository : allRepositories;
    const scope = await openScope(trx, call, last?.ref ?? request.ref);
    const found: { card: CardRow; group: number; rank: string; repository: string }[] = [];
    let total = 0;
    for (const { name: repository, snapshot } of scope.repositories) {
      if (call.context.repository) await checkFilter(snapshot, filter);
      const count = await countMatching(snapshot, filter);
      if (count === 0) continue;
      total += count;
      const after = last && { ...last, inclusive: byBytes(repository, last.repository) > 0 };
      for (const card of await readCards(snapshot, { filter, grouping, after, limit: limit + 1 })) {
        found.push({ card, group: grouping ? card[grouping] : 0, rank: card.rank, repository });
      }
    }
    if (scope.repositories.length > 1) {
      found.sort((a, b) => a.group - b.group || byBytes(a.rank, b.rank) || byBytes(a.repository, b.repository));
    }
    const end = found.length > limit ? found[limit - 1] : undefined;
    return {
      issues: found.slice(0, limit).map(({ card, repository }) => ({ ...toCard(card), repository })),
      total,
      limit,
      truncated: end !== undefined,
      next_page_token: end ? writePageToken({ ...end, card: undefined, ref: scope.ref }) : "",
      ref: scope.ref,
    };
  });
}

function readOrder(text: string): Grouping {
  const order = text.trim().toLowerCase();
  if (order === "impact") return order;
  if (order === "" || order === "priority") return undefined;
  throw invalidField("order", `The order ${quote(text)} is unknown: use priority or impact.`);
}

async function oneRepository(trx: Transaction<TrackerTables>, { repository }: Call, ref: string): Promise<Scope> {
  const snapshot = await Snapshot.open(trx, repository.id, ref);
  return { ref: snapshot.ref, repositories: [{ name: repository.full_name, snapshot }] };
}

async function allRepositories(trx: Transaction<TrackerTables>, call: Call, ref: string): Promise<Scope> {
  const time = readTimeOrDate(ref.trim());
  if (ref.trim() !== "" && !time) {
    const message = `The ref ${quote(ref)} belongs to one repository: across repositories, give an RFC 3339 time.`;
    throw invalidField("ref", message);
  }
  const streams = (
    await asLog(trx).selectFrom("streams").select(["id", "repository", "head", "head_time", "archived"]).execute()
  ).filter(({ id, archived }) => call.canSee(id) && !archived);
  const repositories = [];
  for (const { id, repository } of streams)
    repositories.push({ name: repository, snapshot: await Snapshot.open(trx, id, time ?? "") });
  return {
    ref: time ?? timeOfMs(streams.reduce((newest, { head_time }) => Math.max(newest, head_time), 0)),
    repositories,
  };
}

/** Compares texts in the same way as PostgreSQL's "C" collation. */
function byBytes(a: string, b: string): number {
  return Buffer.compare(Buffer.from(a), Buffer.from(b));
}
