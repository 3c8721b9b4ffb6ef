import type { PostgresPoolClient } from "kysely";
import pg from "pg";
import { Refusal } from "../../contracts/refusal.js";
import { escapeText } from "./stored-text.js";
import { tracedQuery } from "./traced-query.js";

export const REPLAN_MARK = "/* replan */";
export const LATER_MARK = "/* later */";

const MAX_PREPARED_STATEMENTS = 400;
const NO_ROWS = { command: "", rowCount: 0, rows: [] } as unknown as pg.QueryResult;

/** Starts a statement, and gives its result. */
type Send = () => Promise<pg.QueryResult>;

/**
 * A connection as Kysely sees it. A round trip costs more than most statements do, so those whose result nobody reads
 * travel with the next one that has to be waited for: the start of a transaction, and those that are marked as `LATER`.
 */
export class Connection {
  readonly #client: pg.PoolClient;
  readonly #schema: string;
  readonly #statementNames: Map<string, string>;
  #held: Send[] = [];
  #transaction: "none" | "reads" | "writes" = "none";
  #broken = false;

  /** @param client In pipeline mode. */
  constructor(client: pg.PoolClient, schema: string, statementNames: Map<string, string>) {
    this.#client = client;
    this.#schema = schema;
    this.#statementNames = statementNames;
    // Without a listener, a connection that breaks between two statements would end the process.
    client.on("error", () => {
      this.#broken = true;
    });
  }

  /** Kysely's type also asks for cursors, which it uses only if it is configured with them. */
  get forKysely(): PostgresPoolClient {
    return this as unknown as PostgresPoolClient;
  }

  async query(text: string, parameters: readonly unknown[]): Promise<pg.QueryResult> {
    const send = this.#prepare(text, parameters);
    const transaction = this.#transaction;
    if (text === "begin" || text.startsWith("start transaction")) {
      this.#transaction = text.endsWith("read only") ? "reads" : "writes";
    } else if (text === "commit" || text === "rollback") {
      this.#transaction = "none";
      if (text === "rollback") this.#held = [];
      if (transaction === "writes") return requireAsAsked(text, await this.#sendWithHeld(send));
      // What was read stands, however this ends. Whoever gets the connection next queues behind it.
      this.#sendWithHeld(send).catch(() => {});
      return NO_ROWS;
    } else if (transaction === "none" || !text.endsWith(LATER_MARK)) {
      return this.#sendWithHeld(send);
    }
    this.#held.push(send);
    return NO_ROWS;
  }

  release(discard?: boolean): void {
    this.#client.release(this.#broken || discard);
  }

  /** Values are put in their final form here. One that failed while being sent would not stop the commit behind it. */
  #prepare(text: string, parameters: readonly unknown[]): Send {
    const name = parameters.length > 0 ? this.#nameOf(text) : undefined;
    const values = parameters.map(storedValue);
    return tracedQuery(this.#schema, text, () => this.#client.query({ text, name, values }));
  }

  /** Throws the first failure. PostgreSQL then refuses the rest of the transaction, and turns its commit into a rollback. */
  async #sendWithHeld(last: Send): Promise<pg.QueryResult> {
    const { stream } = this.#client.connection;
    stream.cork();
    const sent = [...this.#held.splice(0), last].map((send) => send());
    stream.uncork();
    let result = NO_ROWS;
    for (const outcome of await Promise.allSettled(sent)) {
      if (outcome.status === "rejected") throw this.#explain(outcome.reason);
      result = outcome.value;
    }
    return result;
  }

  #explain(error: unknown): unknown {
    this.#broken ||= isConnectionFailure(error);
    return this.#broken ? databaseUnavailable(error) : error;
  }

  #nameOf(text: string): string | undefined {
    const names = this.#statementNames;
    const known = names.get(text);
    if (known || names.size >= MAX_PREPARED_STATEMENTS || text.includes(REPLAN_MARK)) return known;
    names.set(text, `s${names.size}`);
    return names.get(text);
  }
}

/** If a failure has been caught and passed over, PostgreSQL answers the commit with a rollback and no error. */
function requireAsAsked(asked: "commit" | "rollback", result: pg.QueryResult): pg.QueryResult {
  if (asked === "commit" && result.command === "ROLLBACK")
    throw new Error("the transaction was rolled back, since one of its statements had failed");
  return result;
}

function storedValue(value: unknown): unknown {
  if (typeof value === "string") return escapeText(value);
  if (Array.isArray(value)) return value.map(storedValue);
  return (value as { toPostgres?(): string } | null | undefined)?.toPostgres?.() ?? value;
}

/**
 * Class 08 is a broken connection, 57P a server that is going down, 25P03 a session that it has ended, 25006 a primary
 * that has become a standby, and a system call's error a dead socket.
 */
function isConnectionFailure(error: unknown): boolean {
  if (error instanceof pg.DatabaseError) return /^(08|57P|25P03|25006)/.test(error.code ?? "");
  return error instanceof Error && "syscall" in error;
}

export function databaseUnavailable(cause: unknown): Refusal {
  const message = 'PostgreSQL cannot be reached: try again, and see "muster status" if it lasts.';
  return new Refusal("unavailable", message, {}, { cause });
}
