import { sql } from "kysely";
import { shellWord } from "../../../../libs/common/text/shell-quote.js";
import type { TrackerSettings } from "../../../../libs/contracts/index.js";
import { quote } from "../../../../libs/contracts/refusal.js";
import { REPLAN } from "../../../../libs/server/sql/compiler.js";
import { findCycles } from "../../model/beads/cycles.js";
import { ORDERING_TYPES } from "../../model/edges/edge-types.js";
import { knownCategory } from "../../model/issues/statuses.js";
import { keyRange, partsOf } from "../../model/rows/keys.js";
import type { TrackerDatabase } from "../../store/tables.js";

const MAX_LISTED = 20;
const EDGES_PER_BATCH = 10_000;

const idOf = (key: string): string => partsOf(key).id;
const plural = (count: number, thing: string): string =>
  `${count.toLocaleString("en")} ${thing}${count === 1 ? "" : "s"}`;

/** Warns about what a file contains that no command could create, but that an import keeps anyway. */
export async function findWarnings(
  db: TrackerDatabase,
  run: string,
  repositoryId: string,
  settings: TrackerSettings,
): Promise<string[]> {
  return [
    ...(await unknownStatuses(db, run, settings)),
    ...(await danglingEdges(db, run)),
    ...(await cycles(db, run, repositoryId)),
  ];
}

async function unknownStatuses(db: TrackerDatabase, run: string, settings: TrackerSettings): Promise<string[]> {
  const { rows } = await sql<{ status: string; count: number }>`
    select status, count(*) from import_records where run = ${run} and kind = 'issue' and live
    group by status order by count(*) desc, status`.execute(db);
  return rows
    .filter(({ status }) => !knownCategory(status, settings))
    .map(({ status, count }) => {
      const category = /^(complete|done|resolved|fixed|cancel|wont)/i.test(status)
        ? "closed"
        : /review|progress/i.test(status)
          ? "in_progress"
          : "open";
      return `The status ${quote(status)} (${plural(count, "issue")}) is unknown, and counts as open but not ready. To map it, run: muster config status ${shellWord(status)} ${category}`;
    });
}

async function danglingEdges(db: TrackerDatabase, run: string): Promise<string[]> {
  const { rows } = await sql<{ key: string; target: string; total: number }>`
    select key, target, count(*) over () as total from import_records staged, unnest(targets) target
    where run = ${run} and kind = 'issue' and not coalesce(
      (select live from import_records where run = ${run} and kind = 'issue' and key = target),
      (select live from issues where key = target),
      false
    )
    order by key, target limit 5 ${REPLAN}`.execute(db);
  const total = rows[0]?.total ?? 0;
  const examples =
    rows.map(({ key, target }) => `${idOf(key)} -> ${idOf(target)}`).join(", ") +
    (total > rows.length ? ", and more" : "");
  return total > 0
    ? [`Kept ${plural(total, "dangling edge")}, whose target is missing or deleted and blocks nothing: ${examples}.`]
    : [];
}

/** Finds cycles among the file's edges and those of the repository's edges that the file does not replace. */
async function cycles(db: TrackerDatabase, run: string, repositoryId: string): Promise<string[]> {
  const numbers = new Map<string, number>();
  const next: number[][] = [];
  const numberOf = (key: string): number => {
    if (!numbers.has(key)) numbers.set(key, next.push([]) - 1);
    return numbers.get(key) ?? 0;
  };
  const { after: first, before } = keyRange(repositoryId);
  const queries = [
    (after: string) => sql`
      select key, key as waiter, awaited from import_records
      where run = ${run} and kind = 'issue' and key > ${after} and awaited <> '{}'`,
    (after: string) => sql`
      select key, from_key as waiter, array[to_key] as awaited from edges
      where key > ${after} and key < ${before} and type = any(${ORDERING_TYPES})
        and not (imported and (select count(*) from import_records where run = ${run} and kind = 'issue' and key = from_key) > 0)`,
  ];
  for (const query of queries) {
    for (let after: string | undefined = first; after !== undefined; ) {
      const page: string = after;
      const { rows } = await sql<{ key: string; waiter: string; awaited: string[] }>`
        ${query(page)} order by key limit ${EDGES_PER_BATCH} ${REPLAN}`.execute(db);
      for (const { waiter, awaited } of rows)
        for (const target of awaited) next[numberOf(waiter)]?.push(numberOf(target));
      after = rows[EDGES_PER_BATCH - 1]?.key;
    }
  }

  const found = findCycles(next);
  const keys = found.length > 0 ? [...numbers.keys()] : [];
  const warnings = found.slice(0, MAX_LISTED).map((cycle) => {
    const ids = cycle.map((node) => idOf(keys[node] ?? ""));
    const path = [
      ...ids.slice(0, MAX_LISTED),
      ...(ids.length > MAX_LISTED ? [`(${ids.length - MAX_LISTED} more)`] : []),
      ids[0],
    ];
    return `Kept a dependency cycle, whose open issues wait on each other until one edge is removed: ${path.join(" -> ")}.`;
  });
  return found.length > MAX_LISTED
    ? [...warnings, `Kept ${plural(found.length - MAX_LISTED, "more dependency cycle")}.`]
    : warnings;
}
