import { randomBytes } from "node:crypto";
import { json } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import pg from "pg";
import { from as copyFrom } from "pg-copy-streams";
import { Refusal } from "../../../libs/contracts/refusal.js";
import { VERSION } from "../../../libs/contracts/version.js";
import { databaseVariable } from "../configuration.js";
import { SERVICE_NAMES } from "../services.js";
import type { Archive } from "./archive.js";
import { type Manifest, MIGRATION_TABLES, manifestSchema, type ServiceManifest } from "./manifest.js";
import { clientsOf, copyTarget, nameIn, type Store, tableNames } from "./stores.js";

/** Reads a backup's manifest, and refuses a backup from a newer version. */
export async function readManifest(archive: Archive): Promise<Manifest> {
  const manifest = manifestSchema.parse(await json(archive.nextSection()));
  const isNewer = manifest.version.localeCompare(VERSION, "en", { numeric: true }) > 0;
  if (isNewer || manifest.services.some(({ name }) => !SERVICE_NAMES.some((known) => known === name))) {
    const message = `The backup is from a newer Muster (${manifest.version}) than this one (${VERSION}): upgrade, and restore it then.`;
    throw new Refusal("invalid_argument", message);
  }
  return manifest;
}

/** Loads the rest of a backup into empty stores, and returns their new epoch. It commits only once all are loaded. */
export async function loadStores(stores: readonly Store[], manifest: Manifest, archive: Archive): Promise<string> {
  for (const store of stores) {
    if ((await tableNames(store)).length === 0) continue;
    const message = `The database of ${store.service} has data, so nothing was restored: restore into a new MUSTER_HOME, or into empty databases.`;
    throw new Refusal("already_exists", message, { service: store.service });
  }
  const homeless = SERVICE_NAMES.find(
    (name) => manifest.services.some((saved) => saved.name === name) && !stores.some(({ service }) => service === name),
  );
  if (homeless) {
    const message = `The backup has data of ${homeless}, which has no database here, so nothing was restored: set ${databaseVariable(homeless)}.`;
    throw new Refusal("invalid_argument", message, { service: homeless });
  }
  const epoch = randomBytes(6).toString("hex");
  const clients = clientsOf(stores);
  for (const client of clients) await client.query("begin");
  for (const service of manifest.services) {
    const store = stores.find((candidate) => candidate.service === service.name) as Store;
    await loadStore(store, service, archive, epoch).catch((cause: Error) => {
      const message = `The data of ${service.name} could not be loaded (${cause.message}), so nothing was restored: fix that, and restore again.`;
      throw new Refusal("unavailable", message, {}, { cause });
    });
  }
  await Promise.all(clients.map((client) => client.query("commit"))).catch((cause: Error) => {
    const message = `A database failed as the restore ended (${cause.message}), and others may have kept their part: restore again into empty ones.`;
    throw new Refusal("unavailable", message, {}, { cause });
  });
  return epoch;
}

async function loadStore(store: Store, service: ServiceManifest, archive: Archive, epoch: string): Promise<void> {
  const { client } = store;
  await createTables(store, service);
  const tables = service.tables.map(({ name }) => nameIn(store, name));
  const restoreKeys = await dropForeignKeys(store);
  // Migrations may have inserted rows. Triggers are switched off, because the backup already holds their effects.
  await client.query(`truncate ${tables.join(", ")}`);
  await client.query(tables.map((table) => `alter table ${table} disable trigger user`).join(";"));
  for (const table of service.tables) {
    await pipeline(archive.nextSection(), client.query(copyFrom(`copy ${copyTarget(store, table)} from stdin`)));
  }
  await client.query(tables.map((table) => `alter table ${table} enable trigger user`).join(";"));
  await restoreKeys();
  for (const { name, value } of service.sequences)
    await client.query("select setval($1, $2)", [nameIn(store, name), value]);
  await client.query(`update ${nameIn(store, "store")} set epoch = $1`, [epoch]);
  await client.query(`analyze ${tables.join(", ")}`);
}

/** Creates the tables as they were at the backup. The service runs any newer migrations when it next starts. */
async function createTables(store: Store, { migrations }: ServiceManifest): Promise<void> {
  const { client } = store;
  const schema = pg.escapeIdentifier(store.schema);
  // `create schema if not exists` needs the privilege to create schemas even if the schema exists.
  const { rowCount } = await client.query("select from pg_namespace where nspname = $1", [store.schema]);
  if (rowCount === 0) await client.query(`create schema ${schema}`);
  await client.query(`set local search_path = ${schema}, public`);
  for (const ledger of MIGRATION_TABLES) {
    await client.query(`create table ${ledger} (name varchar(255) primary key, timestamp varchar(255) not null)`);
  }
  for (const script of migrations) await client.query(script);
}

/** Drops the foreign keys, so tables can be loaded in any order. Returns a function that restores and checks them. */
async function dropForeignKeys({ client, schema }: Store): Promise<() => Promise<void>> {
  const { rows } = await client.query(
    `select format('alter table %s drop constraint %I', conrelid::regclass, conname) as drop,
       format('alter table %s add constraint %I %s', conrelid::regclass, conname, pg_get_constraintdef(oid)) as add
     from pg_constraint where contype = 'f' and connamespace = $1::regnamespace`,
    [schema],
  );
  for (const { drop } of rows) await client.query(drop);
  return async () => {
    for (const { add } of rows) await client.query(add);
  };
}
