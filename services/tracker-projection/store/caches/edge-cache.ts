import { sql } from "kysely";
import { FOR_CACHE } from "../../../../libs/server/sql/compiler.js";
import type { Reader } from "../reader.js";
import { wholeRows } from "../reader.js";
import type { EdgeRow, IssueRow } from "../tables.js";
import { VersionedRows } from "./versioned-cache.js";

/** `out` leads to what an issue depends on, and `in` to what depends on it. */
export type Direction = "out" | "in";

/** The key at the other end of an edge that was followed in this direction. */
export function otherEnd(edge: EdgeRow, direction: Direction): string {
  return direction === "out" ? edge.to_key : edge.from_key;
}

/** Edges, which can also be found by either end. */
export class EdgeRows extends VersionedRows<"edges"> {
  readonly #byEnd = { out: new Map<string, Map<string, EdgeRow>>(), in: new Map<string, Map<string, EdgeRow>>() };

  constructor(reader: Reader) {
    super(reader, "edges");
  }

  /** Fetches these issues' edges. An issue says how many it has, so none that are all here cost a query. */
  async loadAround(issues: readonly IssueRow[], direction: Direction): Promise<void> {
    const keys = issues
      .filter((issue) => (this.#byEnd[direction].get(issue.key)?.size ?? 0) < issue[`edges_${direction}`])
      .map(({ key }) => key);
    if (keys.length === 0) return;
    const end = sql.ref(direction === "out" ? "from_key" : "to_key");
    this.addLoaded(
      await this.reader
        .from("edges")
        .$call(wholeRows("edges"))
        .where(sql<boolean>`${end} = any(${keys})`)
        .modifyEnd(FOR_CACHE)
        .execute(),
    );
  }

  /** An issue's edges that have been loaded, oldest first. */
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
