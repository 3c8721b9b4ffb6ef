import pg from "pg";
import { inHome } from "../home/layout.js";
import { newPassword } from "../home/secrets.js";
import { LOOPBACK } from "../ports.js";
import { obtainProgram } from "../programs/obtain-program.js";
import { Cluster, SUPERUSER } from "./postgres-cluster.js";
import { postgresAccount, postgresProgram } from "./postgres-program.js";
import { type PrivateServer, type ServerContext, startPrivateServer } from "./private-server.js";

export interface PrivatePostgres extends PrivateServer {
  /** Creates a service's role and database if they are missing, and returns the URL. Only that role can connect. */
  provide(service: string): Promise<string>;
}

const SETTINGS = {
  listen_addresses: LOOPBACK,
  // Unix sockets are off, because their paths are limited to about 100 bytes and a home's path may be longer.
  unix_socket_directories: "",
  fsync: "on",
  synchronous_commit: "on",
  // Each service may open 20 connections, so the default of 100 would leave none for a backup or a replica.
  max_connections: 300,
  shared_buffers: "64MB",
  work_mem: "16MB",
  max_wal_size: "512MB",
  min_wal_size: "32MB",
  // Containers give /dev/shm little room, and only parallel queries need much.
  max_parallel_workers_per_gather: 0,
  max_logical_replication_workers: 0,
  // The ready set is a queue, whose dead rows slow every claim until they are vacuumed.
  autovacuum_naptime: "10s",
  // Statements contain passwords and user text, so they must stay out of the log.
  log_min_error_statement: "panic",
  log_error_verbosity: "terse",
  log_checkpoints: "off",
};

const SUPERUSER_SECRET = "postgres.superuser";

/** Starts the home's own PostgreSQL on a free loopback port, and makes its cluster the first time. */
export async function startPostgres(context: ServerContext): Promise<PrivatePostgres> {
  const { home, secrets } = context;
  const account = await postgresAccount();
  const installation = await obtainProgram(postgresProgram(home), { ...context, account });
  const cluster = new Cluster(inHome(home, "postgres"), installation, account);

  const asSuperuser = async (port: number, work: (client: pg.Client) => Promise<unknown>): Promise<void> => {
    const connectionString = databaseUrl(SUPERUSER, secrets.password(SUPERUSER_SECRET), port, "postgres");
    const client = new pg.Client({ connectionString, connectionTimeoutMillis: 10_000 }).on("error", () => {});
    try {
      await client.connect();
      await work(client);
    } finally {
      await client.end();
    }
  };

  let server: PrivateServer;
  try {
    if (!cluster.exists) {
      secrets.set(SUPERUSER_SECRET, "");
      await cluster.create(context.signal);
    }
    if (!secrets.get(SUPERUSER_SECRET)) {
      // The password is saved only after it is set, so the next start recovers from a crash between the two.
      const password = newPassword();
      await cluster.setSuperuserPassword(password);
      secrets.set(SUPERUSER_SECRET, password);
    }
    server = await startPrivateServer(
      {
        kind: "postgres",
        title: "PostgreSQL",
        logFile: inHome(home, "postgresLog"),
        port: 0,
        command: (port) => cluster.serverCommand({ ...SETTINGS, port }),
        probe: (port) =>
          asSuperuser(port, (client) => client.query("revoke connect on database postgres, template1 from public")),
      },
      context,
    );
  } catch (error) {
    cluster.close();
    throw error;
  }

  return {
    port: server.port,
    stop: () => server.stop().finally(() => cluster.close()),
    async provide(service) {
      const name = service.replaceAll("-", "_");
      const password = secrets.password(`postgres.${service}`);
      await asSuperuser(server.port, (client) => ensureDatabase(client, name, password));
      return serviceDatabaseUrl(service, password, server.port);
    },
  };
}

async function ensureDatabase(client: pg.Client, name: string, password: string): Promise<void> {
  const has = async (query: string): Promise<boolean> => (await client.query(query, [name])).rowCount === 1;
  const quoted = pg.escapeIdentifier(name);
  const verb = (await has("select from pg_roles where rolname = $1")) ? "alter" : "create";
  await client.query(`${verb} role ${quoted} login password ${pg.escapeLiteral(password)}`);
  if (!(await has("select from pg_database where datname = $1"))) {
    await client.query(`create database ${quoted} owner ${quoted}`);
  }
  await client.query(`revoke all on database ${quoted} from public`);
}

/** The address of a service's database on a private server. */
export function serviceDatabaseUrl(service: string, password: string, port: number): string {
  const name = service.replaceAll("-", "_");
  return databaseUrl(name, password, port, name);
}

/** The URL sets `sslmode`, so that a PGSSLMODE meant for other servers does not apply. */
function databaseUrl(role: string, password: string, port: number, database: string): string {
  return `postgres://${role}:${password}@${LOOPBACK}:${port}/${database}?sslmode=disable`;
}
