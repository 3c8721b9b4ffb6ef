import { sql } from "kysely";
import { FOR_CACHE } from "../../../../libs/server/sql/compiler.js";
import type { Direction, EdgeRow } from "../../model/rows/edge.js";
import type { IssueRow } from "../../model/rows/issue.js";
import type { Reader } from "./reader.js";
import { VersionedCache } from "./versioned-cache.js";

/** A cache of edges that is also indexed by both of their ends. */
export class EdgeCache extends VersionedCache<"edges"> {
  readonly #byEnd = { out: new Map<string, Map<string, EdgeRow>>(), in: new Map<string, Map<string, EdgeRow>>() };

  constructor(reader: Reader) {
    super(reader, "edges");
  }

  /** Loads these issues' edges. Each issue's row counts its edges, so no query is needed if all are cached. */
  async loadAround(issues: readonly IssueRow[], direction: Direction): Promise<void> {
    const keys = issues.filter((issue) => !this.hasAround(issue, direction)).map(({ key }) => key);
    if (keys.length === 0) return;
    const end = sql.ref(direction === "out" ? "from_key" : "to_key");
    await this.fetch(this.reader.from("edges").where(sql<boolean>`${end} = any(${keys})`).modifyEnd(FOR_CACHE));
  }

  hasAround(issue: IssueRow, direction: Direction): boolean {
    return (this.#byEnd[direction].get(issue.key)?.size ?? 0) >= issue[`edges_${direction}`];
  }

  /** Returns those of an issue's edges that have been loaded, oldest first. */
  around(key: string, direction: Direction): EdgeRow[] {
    const edges = [...(this.#byEnd[direction].get(key)?.values() ?? [])];
    return edges.sort((a, b) => a.since - b.since || (a.key < b.key ? -1 : 1));
  }

  protected override cache(key: string, edge: EdgeRow | undefined): void {
    const ends = edge ?? this.loaded(key);
    super.cache(key, edge);
    if (!ends) return;
    for (const [index, end] of [
      [this.#byEnd.out, ends.from_key],
      [this.#byEnd.in, ends.to_key],
    ] as const) {
      const edges = index.get(end) ?? new Map<string, EdgeRow>();
      index.set(end, edges);
      if (edge) edges.set(key, edge);
      else edges.delete(key);
    }
  }
}
