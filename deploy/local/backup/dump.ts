import { to as copyTo } from "pg-copy-streams";
import { Refusal } from "../../../libs/contracts/refusal.js";
import { VERSION } from "../../../libs/contracts/version.js";
import { isOptionalService, missingServices } from "../../../libs/domain/services/optional-services.js";
import { databaseVariable } from "../configuration.js";
import type { Section } from "./archive.js";
import { type Manifest, MIGRATION_TABLES, type ServiceManifest } from "./manifest.js";
import { takeSnapshots } from "./snapshot.js";
import { copyTarget, nameIn, type Store, tableNames } from "./stores.js";

/** Takes a consistent snapshot of all stores. Each section reads its table lazily. */
export async function dumpStores(
  connected: readonly Store[],
  onProgress: (message: string) => void,
): Promise<{ manifest: Manifest; sections: Section[] }> {
  const stores: Store[] = [];
  for (const store of connected) {
    const present = await tableNames(store);
    if (isOptionalService(store.service) && present.length === 0) continue;
    stores.push(store);
    if (![...MIGRATION_TABLES, "migration_scripts"].every((name) => present.includes(name))) throw notStarted(store);
  }
  for (const { name } of missingServices(stores.map(({ service }) => service)))
    onProgress(`The backup has nothing of ${name}. If you run that service, set ${databaseVariable(name)}.`);
  await takeSnapshots(stores, onProgress);
  const manifest: Manifest = { version: VERSION, taken_at: new Date().toISOString(), services: [] };
  const tables: Section[] = [];
  for (const store of stores) {
    const service = await describeStore(store);
    manifest.services.push(service);
    tables.push(...service.tables.map((table) => readRows(store, table)));
  }
  return { manifest, sections: [[Buffer.from(JSON.stringify(manifest))], ...tables] };
}

async function* readRows(store: Store, table: ServiceManifest["tables"][number]): AsyncGenerator<Buffer> {
  yield* store.client.query(copyTo(`copy ${copyTarget(store, table)} to stdout`));
}

/** Describes a service's tables from PostgreSQL's catalogue, so a backup needs no list of them. */
async function describeStore(store: Store): Promise<ServiceManifest> {
  const { client, schema, service } = store;
  const migrations = await readMigrations(store);
  // Skips unlogged tables, which need not survive a crash, and the migrator's lock tables, which it recreates.
  const { rows: tables } = await client.query(
    `select relname as name, array(
       select attname::text from pg_attribute
       where attrelid = pg_class.oid and attnum > 0 and not attisdropped and attgenerated = '' order by attnum
     ) as columns
     from pg_class
     where relnamespace = $1::regnamespace and relkind = 'r' and relpersistence = 'p' and relname <> all($2)
     order by relname`,
    [schema, MIGRATION_TABLES.map((ledger) => `${ledger}_lock`)],
  );
  // This lock keeps a migration from altering the tables during the backup.
  await client.query(`lock table ${tables.map(({ name }) => nameIn(store, name)).join(", ")} in access share mode`);
  const { rows: sequences } = await client.query(
    "select sequencename as name, last_value as value from pg_sequences where schemaname = $1 and last_value is not null",
    [schema],
  );
  const { rows: heads } = await client.query(`select sum(head) as events from ${nameIn(store, "streams")}`);
  return { name: service, migrations, tables, sequences, events: Number(heads[0].events) };
}

async function readMigrations(store: Store): Promise<ServiceManifest["migrations"]> {
  const scripts: string[] = [];
  for (const ledger of MIGRATION_TABLES) {
    const { rows } = await store.client.query(
      `select script from ${nameIn(store, ledger)} run
       left join ${nameIn(store, "migration_scripts")} kept on kept.ledger = $1 and kept.name = run.name
       order by run.name collate "C"`,
      [ledger],
    );
    if (rows.some(({ script }) => script === null)) throw notStarted(store);
    scripts.push(...rows.map(({ script }) => script));
  }
  return scripts;
}

function notStarted({ service }: Store): Refusal {
  const advice = `start it once, or point ${databaseVariable(service)} at the database that it uses`;
  return new Refusal("not_found", `The service ${service} has not set up its database with this version: ${advice}.`);
}
