import { CompiledQuery, type DatabaseConnection, type QueryResult, type TransactionSettings } from "kysely";
import type pg from "pg";
import type { Statement } from "./compiler.js";
import {
  DiskFullError,
  databaseUnavailable,
  isConnectionFailure,
  isDiskFull,
  isStalePlan,
  retryStalePlan,
  StalePlanError,
} from "./errors.js";
import { runQueryHook } from "./query-hook.js";
import type { StatementNames } from "./statement-names.js";
import { escapeText } from "./stored-text.js";
import { tracedQuery } from "./traced-query.js";

/** Sends a statement, and returns its result. */
type Send = () => Promise<pg.QueryResult>;

const [COMMIT, ROLLBACK] = [CompiledQuery.raw("commit"), CompiledQuery.raw("rollback")];

/**
 * One pooled connection, in pg's pipeline mode. A round trip costs more than most statements do. So a statement whose
 * result nobody reads, such as `begin`, waits and is sent together with the next one whose result is needed.
 */
export class Connection implements DatabaseConnection {
  #deferred: Send[] = [];
  #inBackground: Promise<unknown> | undefined;
  #transaction: "none" | "read only" | "read write" = "none";
  #isBroken = false;

  constructor(
    private readonly client: pg.PoolClient,
    private readonly schema: string,
    private readonly names: StatementNames,
    private readonly onDiskFull?: () => void,
  ) {
    // Without a listener, a connection that breaks between two statements would end the process.
    client.on("error", () => {
      this.#isBroken = true;
    });
  }

  async executeQuery<Row>(statement: Statement): Promise<QueryResult<Row>> {
    if (this.#transaction === "none") return toQueryResult(await retryStalePlan(() => this.#send(statement)));
    this.#deferred.push(...runQueryHook(statement).map((earlier) => this.#prepare(earlier)));
    if (statement.inBackground) {
      await this.#finishBackground();
      this.#inBackground = this.#send(statement);
      this.#inBackground.catch(() => {});
      return { rows: [] };
    }
    if (this.#inBackground && !statement.defer) await this.#finishBackground();
    if (!statement.defer) return toQueryResult(await this.#send(statement));
    this.#deferred.push(this.#prepare(statement));
    return { rows: [] };
  }

  streamQuery(): never {
    throw new Error("a pipelined connection cannot hold a cursor");
  }

  begin({ isolationLevel, accessMode = "read write" }: TransactionSettings): void {
    this.#transaction = accessMode;
    // Asking for `read write` would turn a standby's error on the first write into a different one here.
    const modes = [isolationLevel && `isolation level ${isolationLevel}`, accessMode === "read only" && accessMode];
    this.#deferred.push(this.#prepare(CompiledQuery.raw(["begin", ...modes.filter(Boolean)].join(" "))));
  }

  async commit(): Promise<void> {
    if (this.#inBackground) await this.#finishBackground();
    const result = await this.#end(COMMIT);
    // If a statement's error was caught and ignored, PostgreSQL answers the commit with a rollback and no error.
    if (result?.command === "ROLLBACK")
      throw new Error("the transaction was rolled back, since one of its statements had failed");
  }

  async rollback(): Promise<void> {
    this.#deferred = [];
    this.#inBackground = undefined;
    await this.#end(ROLLBACK);
  }

  release(): void {
    this.client.release(this.#isBroken);
  }

  async #finishBackground(): Promise<void> {
    const running = this.#inBackground;
    this.#inBackground = undefined;
    await running;
  }

  /** The end of a read-only transaction is not awaited. The connection's next user queues behind it. */
  async #end(statement: Statement): Promise<pg.QueryResult | undefined> {
    const isAwaited = this.#transaction === "read write";
    this.#transaction = "none";
    const sent = this.#send(statement);
    if (isAwaited) return sent;
    sent.catch(() => {});
    return undefined;
  }

  /** Parameters are serialised here. If that failed during sending, the commit behind the statement would still go out. */
  #prepare({ sql: text, parameters, replan, onRows }: Statement): Send {
    const name = parameters.length > 0 && !replan ? this.names.nameOf(text) : undefined;
    const values = parameters.map(storedValue);
    const send = tracedQuery(this.schema, text, () => this.client.query({ text, name, values }));
    if (!onRows) return send;
    return async () => {
      const result = await send();
      onRows(result.rows as never[]);
      return result;
    };
  }

  /** Sends the deferred statements and then this one. It throws the first error, after which PostgreSQL refuses the rest. */
  async #send(statement: Statement): Promise<pg.QueryResult> {
    const last = this.#prepare(statement);
    const { stream } = this.client.connection;
    stream.cork();
    const earlier = this.#deferred.splice(0).map((send) => send());
    const result = last();
    stream.uncork();
    const failure = (await Promise.allSettled([...earlier, result])).find(({ status }) => status === "rejected");
    if (failure?.status === "rejected") throw this.#translate(failure.reason);
    return result;
  }

  #translate(error: unknown): unknown {
    if (isStalePlan(error)) {
      this.names.renew();
      return new StalePlanError(error);
    }
    if (isDiskFull(error)) {
      this.onDiskFull?.();
      return new DiskFullError(error);
    }
    this.#isBroken ||= isConnectionFailure(error);
    return this.#isBroken ? databaseUnavailable(error) : error;
  }
}

function toQueryResult<Row>({ rows = [], rowCount }: pg.QueryResult): QueryResult<Row> {
  return { rows, numAffectedRows: BigInt(rowCount ?? 0) };
}

function storedValue(value: unknown): unknown {
  if (typeof value === "string") return escapeText(value);
  if (Array.isArray(value)) return value.map(storedValue);
  return (value as { toPostgres?(): string } | null | undefined)?.toPostgres?.() ?? value;
}
