import { join } from "node:path";
import pg from "pg";
import { Refusal } from "../../../libs/contracts/refusal.js";
import { isOptionalService } from "../../../libs/domain/services/optional-services.js";
import { schemaOf } from "../../../libs/server/event-store/log-tables.js";
import { createLogger } from "../../../libs/server/runtime/logger.js";
import { loadSettings } from "../../../libs/server/runtime/settings.js";
import { CLIENT_KEEP_ALIVE, SERVER_KEEP_ALIVE } from "../../../libs/server/sql/keep-alive.js";
import { databaseVariable, ownDatabaseUrl, servicesWithDatabase } from "../configuration.js";
import { inHome } from "../home/layout.js";
import { homeHolder, lockHome, stopOrphans } from "../home/lock.js";
import { readIfPresent } from "../home/private-file.js";
import { Secrets } from "../home/secrets.js";
import { checkHomeUsable } from "../home/usable.js";
import { serviceDatabaseUrl, startPostgres } from "../servers/postgres.js";
import type { ServiceName } from "../services.js";
import type { Teardown } from "../teardown.js";

/** Where one service keeps its tables. Services with the same address share a connection, and so a transaction. */
export interface Store {
  readonly service: ServiceName;
  readonly schema: string;
  readonly client: pg.Client;
}

interface StoreAccess {
  readonly env: NodeJS.ProcessEnv;
  readonly onProgress: (message: string) => void;
  readonly teardown: Teardown;
}

/** Turns off timeouts that could interrupt a COPY, and picks text formats that any server can read back. */
const SESSION_SETTINGS = `${SERVER_KEEP_ALIVE};
  set statement_timeout = 0; set idle_in_transaction_session_timeout = 0;
  set datestyle = iso; set intervalstyle = postgres; set extra_float_digits = 3`;

/**
 * Connects to every service's database, and starts the private PostgreSQL if it is needed and not running.
 *
 * @param purpose A backup can run beside a running stack. A restore cannot, but it accepts an empty home.
 */
export async function connectStores(purpose: "backup" | "restore", access: StoreAccess): Promise<Store[]> {
  const { env, teardown } = access;
  const clients = new Map<string, pg.Client>();
  const stores: Store[] = [];
  let provide: ((service: ServiceName) => Promise<string>) | undefined;
  for (const [service, own] of servicesWithDatabase(env).map((name) => [name, ownDatabaseUrl(name, env)] as const)) {
    if (!own) provide ??= await privateDatabases(purpose, service, access);
    const url = own ?? (await provide?.(service)) ?? "";
    if (!url) continue;
    const client = clients.get(url) ?? (await connect(service, url, teardown));
    clients.set(url, client);
    stores.push({ service, schema: schemaOf(service), client });
  }
  return stores;
}

export function clientsOf(stores: readonly Store[]): pg.Client[] {
  return [...new Set(stores.map(({ client }) => client))];
}

/** The quoted name of one of a store's tables or sequences. */
export function nameIn({ schema }: Store, name: string): string {
  return `${pg.escapeIdentifier(schema)}.${pg.escapeIdentifier(name)}`;
}

/** A table and its columns, as COPY takes them. */
export function copyTarget(store: Store, { name, columns }: { name: string; columns: readonly string[] }): string {
  return `${nameIn(store, name)} (${columns.map(pg.escapeIdentifier).join(", ")})`;
}

export async function tableNames({ client, schema }: Store): Promise<string[]> {
  const { rows } = await client.query("select tablename from pg_tables where schemaname = $1", [schema]);
  return rows.map(({ tablename }) => tablename);
}

async function privateDatabases(
  purpose: "backup" | "restore",
  service: ServiceName,
  { env, onProgress, teardown }: StoreAccess,
): Promise<(service: ServiceName) => Promise<string>> {
  const { home } = loadSettings(env);
  checkHomeUsable(home);
  const inCluster = (name: string): string | undefined => readIfPresent(join(inHome(home, "postgres"), "data", name));
  if (purpose === "backup" && inCluster("PG_VERSION") === undefined) {
    const advice = `set MUSTER_HOME to the stack's home, or MUSTER_DATABASE_URL or ${databaseVariable(service)} to its database`;
    throw new Refusal("not_found", `${home} holds no data to back up: ${advice}.`);
  }
  if (purpose === "backup" && homeHolder(home)) {
    const port = Number(inCluster("postmaster.pid")?.split("\n")[3]);
    if (!port) throw new Refusal("unavailable", `The PostgreSQL of ${home} is starting or stopping: try again.`);
    const secrets = new Secrets(home);
    return async (service) => {
      const password = secrets.get(`postgres.${service}`);
      // A stack of 0.1.0 has no database for the services that came later.
      return !password && isOptionalService(service) ? "" : serviceDatabaseUrl(service, password ?? "", port);
    };
  }
  teardown.add(await lockHome(home));
  await stopOrphans(home);
  const postgres = await startPostgres({
    home,
    env,
    onProgress,
    secrets: new Secrets(home),
    logger: createLogger("silent"),
  });
  teardown.add(postgres.stop);
  return postgres.provide;
}

async function connect(service: ServiceName, connectionString: string, teardown: Teardown): Promise<pg.Client> {
  const options = { connectionString, application_name: "muster-backup", connectionTimeoutMillis: 20_000 };
  // The error event can be ignored, because the next query on a broken connection fails too.
  const client = new pg.Client({ ...options, ...CLIENT_KEEP_ALIVE }).on("error", () => {});
  teardown.add(() => client.end());
  await client.connect().catch((cause: Error) => {
    const message = `The database of ${service} cannot be reached (${cause.message}): check that it runs, and ${databaseVariable(service)} or MUSTER_DATABASE_URL.`;
    throw new Refusal("unavailable", message, {}, { cause });
  });
  await client.query(SESSION_SETTINGS);
  return client;
}
