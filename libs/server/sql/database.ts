import { Kysely, PostgresDialect, type PostgresPoolClient, sql } from "kysely";
import pg from "pg";
import type { Logger } from "pino";
import { Connection, databaseUnavailable, LATER_MARK, REPLAN_MARK } from "./connection.js";
import { restoreJson, restoreText } from "./stored-text.js";

export interface DatabaseOptions {
  readonly url: string;
  /** Each service keeps to a schema of its own, so several can share a database. */
  readonly schema: string;
  readonly logger: Logger;
}

/**
 * Statements are prepared once per connection. End a query with this (`.modifyEnd(REPLAN)`) if its best plan
 * depends on its values, as that of a filter does.
 */
export const REPLAN = sql.raw(REPLAN_MARK);

/**
 * End a statement of a transaction with this if its result is not read. It then costs no round trip of its own: it is
 * sent ahead of the next statement or the commit, which throws its error.
 */
export const LATER = sql.raw(LATER_MARK);

const POOL_SIZE = 10;

/**
 * A prepared statement keeps the plan that it got while its table was tiny, so sequential scans are made a last
 * resort. That inflates estimates, which would set off the JIT compiler. The last setting frees the locks of a
 * replica that has frozen.
 */
const SESSION_SETTINGS =
  "set enable_seqscan = off; set jit = off; set random_page_cost = 1.1; set idle_in_transaction_session_timeout = '2min'";

/** Opens a pool. A lost connection surfaces as the refusal `unavailable`. */
export function openDatabase<Tables>({ url, schema, logger }: DatabaseOptions): Kysely<Tables> {
  const pool = new pg.Pool({
    connectionString: url,
    application_name: `muster-${schema}`,
    max: POOL_SIZE,
    connectionTimeoutMillis: 20_000,
    keepAlive: true,
    pipeline: true,
    types: storedTypes(),
  });
  pool.on("error", (err) => logger.debug({ err }, "an idle connection to PostgreSQL ended"));
  const adapted = new WeakMap<pg.PoolClient, PostgresPoolClient>();
  const prepared = new WeakSet<pg.PoolClient>();
  const statementNames = new Map<string, string>();
  // Here and not after `await`, since the packet that lets a client in may also say that the server has died.
  pool.on("connect", (client) => adapted.set(client, new Connection(client, schema, statementNames).forKysely));

  const connect = async (): Promise<PostgresPoolClient> => {
    const client = await pool.connect().catch((cause: unknown) => {
      throw databaseUnavailable(cause);
    });
    const connection = adapted.get(client) as PostgresPoolClient;
    if (prepared.has(client)) return connection;
    try {
      await connection.query(`set search_path = ${pg.escapeIdentifier(schema)}, public; ${SESSION_SETTINGS}`, []);
    } catch (error) {
      client.release(true);
      throw error;
    }
    prepared.add(client);
    return connection;
  };
  return new Kysely<Tables>({ dialect: new PostgresDialect({ pool: { connect, end: () => pool.end() } }) });
}

function storedTypes(): pg.TypeOverrides {
  const { builtins, getTypeParser } = pg.types;
  const TEXT_ARRAY: number = 1009;
  const parseArray = getTypeParser(TEXT_ARRAY) as (stored: string) => string[];
  const types = new pg.TypeOverrides();
  types.setTypeParser(builtins.INT8, Number);
  types.setTypeParser(builtins.TEXT, restoreText);
  types.setTypeParser(TEXT_ARRAY, (stored) => parseArray(restoreText(String(stored))));
  types.setTypeParser(builtins.JSON, restoreJson);
  types.setTypeParser(builtins.JSONB, restoreJson);
  return types;
}

/** Whether a statement broke a unique index. */
export function isUniqueViolation(error: unknown): boolean {
  return error instanceof pg.DatabaseError && error.code === "23505";
}
