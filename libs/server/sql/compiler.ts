import {
  type CompiledQuery,
  PostgresQueryCompiler,
  type QueryId,
  type RawBuilder,
  type RawNode,
  type RootOperationNode,
  sql,
} from "kysely";

/**
 * Statements are prepared once for each connection. End a query with this (`.modifyEnd(REPLAN)`) if its best plan
 * depends on its parameters, as a filter's does.
 */
export const REPLAN: RawBuilder<unknown> = sql.raw("");

/**
 * End a statement of a transaction with this if its result is not read. It is then sent together with the next
 * statement or the commit, which throws its error, and costs no round trip of its own.
 */
export const DEFER: RawBuilder<unknown> = sql.raw("");

/** End a query with this if it fills a row cache. The cache overlays its own changes, so they need not be written first. */
export const FOR_CACHE: RawBuilder<unknown> = sql.raw("");

type Flag = "replan" | "defer" | "forCache";

/** A compiled query, with the markers above that it holds. */
export interface Statement extends CompiledQuery, Readonly<Partial<Record<Flag, true>>> {
  /** Gets the rows of a deferred statement, before the statement that it is sent with returns. */
  readonly onRows?: (rows: never[]) => void;
  /**
   * Sends a statement of a transaction at once, with those that were deferred, and does not wait for it. So PostgreSQL
   * works while the caller does. The next statement that is sent throws its error.
   */
  readonly inBackground?: true;
}

const FLAGS = new Map<RawNode, Flag>([
  [REPLAN.toOperationNode(), "replan"],
  [DEFER.toOperationNode(), "defer"],
  [FOR_CACHE.toOperationNode(), "forCache"],
]);

export class StatementCompiler extends PostgresQueryCompiler {
  #flags: Partial<Record<Flag, true>> = {};

  override compileQuery(node: RootOperationNode, queryId: QueryId): Statement {
    this.#flags = {};
    const compiled = super.compileQuery(node, queryId);
    return { ...compiled, ...this.#flags };
  }

  protected override visitRaw(node: RawNode): void {
    const flag = FLAGS.get(node);
    if (flag) this.#flags[flag] = true;
    else super.visitRaw(node);
  }

  /** During a rolling upgrade, a newer replica adds columns to the tables that this one reads. */
  protected override visitSelectAll(): void {
    throw new Error("a query must name its columns, because a later version may add more");
  }
}
