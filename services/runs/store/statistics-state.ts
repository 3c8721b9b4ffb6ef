import { LatestRows } from "../../../libs/server/sql/row-cache.js";
import { RowLoader } from "../../../libs/server/sql/row-loader.js";
import { allColumns, asOneStatement } from "../../../libs/server/sql/row-statements.js";
import type { ChangeFacts } from "../model/statistics/change-facts.js";
import { addCounts, type Counts } from "../model/statistics/counts.js";
import { type Group, periodsOf } from "../model/statistics/groups.js";
import type { IssueFacts } from "../model/statistics/issue-facts.js";
import type { RunFacts } from "../model/statistics/run-facts.js";
import type { FactsRow, StatisticsDatabase, StatisticsTables, SumsRow } from "./statistics-tables.js";

const FACTS_COLUMNS = allColumns<FactsRow<unknown>>()("key", "repository_id", "facts");
const SUMS_COLUMNS = allColumns<SumsRow>()("key", "repository_id", "dimension", "name", "period", "last_at", "counts");

/** One repository's rows of a table of facts, by id. */
class FactsCache<Facts> {
  readonly rows: LatestRows<FactsRow<Facts>>;

  constructor(
    loader: RowLoader<StatisticsTables>,
    name: keyof StatisticsTables,
    private readonly repository_id: string,
  ) {
    this.rows = new LatestRows(loader, { name, columns: FACTS_COLUMNS });
  }

  /** Has these loaded together with the next row that is not cached. */
  expect(ids: readonly string[]): void {
    this.rows.expect(ids.map((id) => this.#key(id)));
  }

  async get(id: string): Promise<Facts | undefined> {
    return (await this.rows.get(this.#key(id)))?.facts;
  }

  /** Undefined removes the row. */
  put(id: string, facts: Facts | undefined): void {
    const key = this.#key(id);
    if (facts) this.rows.put({ key, repository_id: this.repository_id, facts });
    else this.rows.remove(key);
  }

  #key(id: string): string {
    return `${this.repository_id}/${id}`;
  }
}

/** The rows that one page of events reads and changes. `write` stores the changes in one statement. */
export class StatisticsState {
  readonly issues: FactsCache<IssueFacts>;
  readonly runs: FactsCache<RunFacts>;
  /** By job. */
  readonly changes: FactsCache<ChangeFacts>;
  readonly #sums: LatestRows<SumsRow>;
  readonly #added = new Map<string, SumsRow>();

  constructor(
    private readonly db: StatisticsDatabase,
    private readonly repository_id: string,
  ) {
    const loader = new RowLoader(db);
    this.issues = new FactsCache(loader, "issue_facts", repository_id);
    this.runs = new FactsCache(loader, "run_facts", repository_id);
    this.changes = new FactsCache(loader, "change_facts", repository_id);
    this.#sums = new LatestRows(loader, { name: "sums", columns: SUMS_COLUMNS });
  }

  count(groups: readonly Group[], time: number, counts: Counts, sign: 1 | -1 = 1): void {
    const { repository_id } = this;
    const signed = addCounts({}, counts, sign);
    for (const period of periodsOf(time)) {
      for (const [dimension, name] of groups) {
        const key = [repository_id, dimension, period, name].join("/");
        const row = { key, repository_id, dimension, name, period, last_at: time, counts: signed };
        this.#added.set(key, merge(this.#added.get(key), row));
      }
    }
  }

  async write(): Promise<void> {
    await this.#sums.load(this.#added.keys());
    for (const [key, row] of this.#added) this.#sums.put(merge(this.#sums.loaded(key), row));
    const writes = [this.issues.rows, this.runs.rows, this.changes.rows, this.#sums].flatMap((rows) =>
      rows.takeWrites(),
    );
    for (const statement of asOneStatement(writes)) await statement.execute(this.db);
  }
}

function merge(before: SumsRow | undefined, row: SumsRow): SumsRow {
  if (!before) return row;
  return { ...row, last_at: Math.max(before.last_at, row.last_at), counts: addCounts(before.counts, row.counts) };
}

export async function clearStatistics(db: StatisticsDatabase, repositoryId: string): Promise<void> {
  for (const table of ["issue_facts", "run_facts", "change_facts", "sums"] as const)
    await db.deleteFrom(table).where("repository_id", "=", repositoryId).execute();
}
