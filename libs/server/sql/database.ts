import { type Driver, Kysely, PostgresAdapter, PostgresIntrospector } from "kysely";
import pg from "pg";
import type { Logger } from "pino";
import { VERSION } from "../../contracts/version.js";
import { StatementCompiler } from "./compiler.js";
import { Connection } from "./connection.js";
import { databaseUnavailable } from "./errors.js";
import { CLIENT_KEEP_ALIVE, SERVER_KEEP_ALIVE } from "./keep-alive.js";
import { StatementNames } from "./statement-names.js";
import { restoreJson, restoreText } from "./stored-text.js";

export interface DatabaseOptions {
  readonly url: string;
  /** Each service uses a schema of its own, so several can share a database. */
  readonly schema: string;
  readonly logger: Logger;
  /** Called whenever a statement fails for lack of disk space. */
  readonly onDiskFull?: () => void;
}

const POOL_SIZE = 10;

/**
 * A prepared statement keeps the plan that it got while its table was tiny, so sequential scans are made a last
 * resort. That inflates cost estimates, which would trigger the JIT compiler. The last setting frees the locks of a
 * replica that has frozen.
 */
const SESSION_SETTINGS = `${SERVER_KEEP_ALIVE};
  set enable_seqscan = off; set jit = off; set random_page_cost = 1.1; set idle_in_transaction_session_timeout = '2min'`;

/** Opens a pool. A lost connection is reported as the refusal `unavailable`. */
export function openDatabase<Tables>(options: DatabaseOptions): Kysely<Tables> {
  return new Kysely<Tables>({
    dialect: {
      createDriver: () => createDriver(options),
      createQueryCompiler: () => new StatementCompiler(),
      createAdapter: () => new PostgresAdapter(),
      createIntrospector: (db) => new PostgresIntrospector(db),
    },
  });
}

function createDriver({ url, schema, logger, onDiskFull }: DatabaseOptions): Driver {
  const connections = new WeakMap<pg.ClientBase, Connection>();
  const names = new StatementNames();
  const pool = new pg.Pool({
    connectionString: url,
    application_name: `muster-${schema} ${VERSION}`,
    max: POOL_SIZE,
    connectionTimeoutMillis: 20_000,
    ...CLIENT_KEEP_ALIVE,
    pipeline: true,
    types: storedTypes(),
    // The listener for errors is added before any `await`: the packet that admits a client may also say that the server has died.
    onConnect(client) {
      connections.set(client, new Connection(client as pg.PoolClient, schema, names, onDiskFull));
      return client.query(`set search_path = ${pg.escapeIdentifier(schema)}, public; ${SESSION_SETTINGS}`);
    },
  });
  pool.on("error", (err) => logger.debug({ err }, "an idle connection to PostgreSQL ended"));
  return {
    init: async () => {},
    async acquireConnection() {
      const client = await pool.connect().catch((cause: unknown) => Promise.reject(databaseUnavailable(cause)));
      return connections.get(client) as Connection;
    },
    beginTransaction: async (connection: Connection, settings) => connection.begin(settings),
    commitTransaction: (connection: Connection) => connection.commit(),
    rollbackTransaction: (connection: Connection) => connection.rollback(),
    releaseConnection: async (connection: Connection) => connection.release(),
    destroy: () => pool.end(),
  };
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
