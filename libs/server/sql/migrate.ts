import { type Kysely, type Migration, Migrator, sql } from "kysely";
import { Refusal } from "../../contracts/refusal.js";

/** SQL scripts by name. They run in the order of their names, and a released one is never edited. */
export type Migrations = Readonly<Record<string, string>>;

/**
 * Runs the migrations that have not run yet. A database lock makes this safe for replicas that start together.
 *
 * @param ledger The name of the table that records which migrations have run.
 */
export async function migrate<Tables>(
  db: Kysely<Tables>,
  { schema, ledger, migrations }: { schema: string; ledger: string; migrations: Migrations },
): Promise<void> {
  const steps = Object.entries(migrations).map(([name, script]): [string, Migration] => [
    name,
    {
      async up(trx) {
        await refuseBesideFirstRelease(trx, schema);
        await sql.raw(script).execute(trx);
      },
    },
  ]);
  const { error } = await new Migrator({
    db,
    provider: { getMigrations: async () => Object.fromEntries(steps) },
    migrationTableSchema: schema,
    migrationTableName: ledger,
    migrationLockTableName: `${ledger}_lock`,
  }).migrateToLatest();
  if (error) throw error;
}

/** Stores the migrations' SQL in the database. A backup includes it, so any later release can recreate the same tables. */
export async function storeScripts<Tables>(db: Kysely<Tables>, ledgers: Record<string, Migrations>): Promise<void> {
  for (const [ledger, migrations] of Object.entries(ledgers)) {
    await sql`
      insert into migration_scripts (ledger, name, script)
      select ${ledger}, * from unnest(${Object.keys(migrations)}::text[], ${Object.values(migrations)}::text[])
      on conflict do nothing`.execute(db);
  }
}

/**
 * Version 0.1.0 fails on every write once a table has gained a column, until it is restarted. Its connections are
 * known by their name, which has no version in it.
 */
async function refuseBesideFirstRelease<Tables>(db: Kysely<Tables>, schema: string): Promise<void> {
  const { rows } = await sql`
    select from pg_stat_activity where datname = current_database() and application_name = ${`muster-${schema}`}`.execute(
    db,
  );
  if (rows.length === 0) return;
  const message = `A replica of version 0.1.0 is still using the schema ${schema}, and this upgrade's migrations would break it: stop every 0.1.0 replica of this service, then start this one.`;
  throw new Refusal("unavailable", message);
}
