// Replays bug reports in time order through the duplicate index, and prints how often a duplicate finds its original.
import { readdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Kysely } from "kysely";
import { Event } from "../../libs/contracts/index.js";
import { Refusal } from "../../libs/contracts/refusal.js";
import { EVENTS_PER_PAGE } from "../../libs/server/event-store/read-log.js";
import { createLogger } from "../../libs/server/runtime/logger.js";
import { openDatabase } from "../../libs/server/sql/database.js";
import { migrate } from "../../libs/server/sql/migrate.js";
import { indexEvents } from "../../services/capture/similar/index-events.js";
import { searchIndex } from "../../services/capture/similar/search-index.js";
import { type CaptureTables, captureMigrations } from "../../services/capture/tables.js";
import { startServers } from "../support/servers.js";
import { Bm25 } from "./duplicates-bm25.js";
import { groupsOf, type Report, readReports } from "./duplicates-reports.js";

const DEPTHS = [1, 5, 10];
const DEEPEST = Math.max(...DEPTHS);

/** For one duplicate, how far down each method ranked the first report of its group. 0 is the top, -1 a miss. */
interface Ranks {
  readonly Muster: number;
  readonly BM25: number;
}

function importEvent({ id, title, body, created_at }: Report): Event {
  const value = { issue_id: id, fields: { title, description: body ?? "" }, imported_fields: { created_at } };
  return Event.fromPartial({ time: new Date(), body: { $case: "issue_imported", value } });
}

async function replay(db: Kysely<CaptureTables>, repository: string, reports: readonly Report[]): Promise<Ranks[]> {
  const groupOf = groupsOf(reports);
  const baseline = new Bm25();
  const unindexed: Event[] = [];
  const ranks: Ranks[] = [];
  for (const report of reports) {
    if (report.duplicate_of?.length) {
      while (unindexed.length > 0) {
        await db.transaction().execute((trx) => indexEvents(trx, repository, unindexed.splice(0, EVENTS_PER_PAGE)));
      }
      const isOriginal = (id: string): boolean => groupOf(id) === groupOf(report.id);
      const similar = await searchIndex(db, repository, report.title, DEEPEST);
      ranks.push({
        Muster: similar.findIndex(({ id }) => isOriginal(id)),
        BM25: baseline.search(report.title, DEEPEST).findIndex(isOriginal),
      });
    }
    unindexed.push(importEvent(report));
    baseline.add(report.id, `${report.title}\n${report.body ?? ""}`);
  }
  return ranks;
}

function printRecall(results: readonly (readonly [string, readonly Ranks[]])[]): void {
  const width = Math.max(...results.map(([name]) => name.length));
  const print = (name: string, method: string, cells: readonly string[]): void =>
    console.log([name.padEnd(width), method.padEnd(6), ...cells.map((cell) => cell.padStart(7))].join("  "));
  print("File", "Method", ["Queries", ...DEPTHS.map((depth) => `@${depth}`)]);
  for (const [name, ranks] of results) {
    for (const method of ["Muster", "BM25"] as const) {
      const recall = (depth: number): string => {
        const hits = ranks.filter((rank) => rank[method] >= 0 && rank[method] < depth);
        return ranks.length > 0 ? `${((100 * hits.length) / ranks.length).toFixed(1)}%` : "-";
      };
      print(name, method, [String(ranks.length), ...DEPTHS.map(recall)]);
    }
  }
}

function readFolder(argument: string | undefined): [string, Report[]][] {
  // npm runs a script in the package's folder, and says in INIT_CWD where it was called.
  const folder = resolve(process.env.INIT_CWD ?? ".", argument ?? "");
  const isFolder = argument !== undefined && statSync(folder, { throwIfNoEntry: false })?.isDirectory();
  const names = isFolder ? readdirSync(folder).filter((name) => name.endsWith(".jsonl")) : [];
  if (names.length === 0) {
    throw new Refusal("invalid_argument", "Name a folder that has .jsonl files: npm run bench:duplicates -- FOLDER");
  }
  return names.sort().map((name) => [name, readReports(join(folder, name))]);
}

async function main(): Promise<void> {
  const files = readFolder(process.argv[2]);
  const servers = await startServers();
  const db = openDatabase<CaptureTables>({ url: servers.databaseUrl, schema: "capture", logger: createLogger("warn") });
  try {
    await migrate(db, { schema: "capture", ledger: "service_migrations", migrations: captureMigrations });
    const results: [string, Ranks[]][] = [];
    for (const [name, reports] of files) results.push([name, await replay(db, name, reports)]);
    printRecall([...results, ["All files", results.flatMap(([, ranks]) => ranks)]]);
  } finally {
    await db.destroy();
    await servers.stop();
  }
}

await main().catch((error: unknown) => {
  console.error(error instanceof Refusal ? error.message : error);
  process.exitCode = 1;
});
