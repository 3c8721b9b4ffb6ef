import { sql } from "kysely";
import { Role } from "../../../libs/contracts/index.js";
import { quote, Refusal } from "../../../libs/contracts/refusal.js";
import type { Call } from "../../../libs/server/bus/call.js";
import { nameKey } from "./names.js";
import { type Caller, describeCaller, repositoryNotFound, requireAdmin, requireValidToken } from "./permissions.js";
import { roleNamed } from "./roles.js";
import { hashToken } from "./secrets.js";
import {
  ACCOUNT_COLUMNS,
  type AccessDatabase,
  type AccountRow,
  REPOSITORY_COLUMNS,
  type RepositoryRow,
  TOKEN_COLUMNS,
  type TokenRow,
} from "./tables.js";

export function findAccount(db: AccessDatabase, name: string): Promise<AccountRow | undefined> {
  return db.selectFrom("accounts").select(ACCOUNT_COLUMNS).where("name_key", "=", nameKey(name)).executeTakeFirst();
}

export async function requireAccount(db: AccessDatabase, name: string): Promise<AccountRow> {
  const account = await findAccount(db, name);
  if (account) return account;
  const message = `There is no account ${quote(name)}: an administrator can add it with "muster account add".`;
  throw new Refusal("not_found", message, { field: "account" });
}

/** Finds a repository by its name, or by one that it had. */
export function findRepository(db: AccessDatabase, fullName: string): Promise<RepositoryRow | undefined> {
  const query = db.selectFrom("repositories").select(REPOSITORY_COLUMNS);
  const key = nameKey(fullName);
  return query.where(sql<boolean>`name_key = ${key} or former_keys @> ${[key]}`).executeTakeFirst();
}

/** Finds the deleted repositories that have had a name. */
export async function findDeletedRepositories(db: AccessDatabase, fullName: string): Promise<RepositoryRow[]> {
  const query = db.selectFrom("repositories").select(REPOSITORY_COLUMNS).where(sql<boolean>`deleted`);
  const deleted = await query.orderBy("id").execute();
  return deleted.filter((row) => [row.full_name, ...row.former_names].map(nameKey).includes(nameKey(fullName)));
}

/** Finds a deleted repository too. */
export function findRepositoryById(db: AccessDatabase, id: string): Promise<RepositoryRow | undefined> {
  return db.selectFrom("repositories").select(REPOSITORY_COLUMNS).where("id", "=", id).executeTakeFirst();
}

export async function requireRepository(db: AccessDatabase, id: string): Promise<RepositoryRow> {
  const repository = await findRepositoryById(db, id);
  if (!repository || repository.deleted) throw repositoryNotFound();
  return repository;
}

export function findToken(db: AccessDatabase, id: string): Promise<TokenRow | undefined> {
  return db.selectFrom("tokens").select(TOKEN_COLUMNS).where("id", "=", id).executeTakeFirst();
}

export async function findTokenId(db: AccessDatabase, secret: string): Promise<string | undefined> {
  const query = db.selectFrom("token_hashes").select("token_id").where("hash", "=", hashToken(secret));
  return (await query.executeTakeFirst())?.token_id;
}

export async function findCaller(db: AccessDatabase, tokenId: string): Promise<Caller | undefined> {
  const token = await findToken(db, tokenId);
  const account = token && (await findAccount(db, token.account));
  if (!token || !account) return undefined;
  if (!account.admin) return describeCaller(account, token, await readRoles(db, account));
  const deleted = await db.selectFrom("repositories").select("id").where(sql<boolean>`deleted`).orderBy("id").execute();
  const deletedIds = deleted.map(({ id }) => id);
  return describeCaller(account, token, new Map(), deletedIds);
}

export async function canSee(db: AccessDatabase, account: AccountRow, repository: RepositoryRow): Promise<boolean> {
  if (account.disabled_at !== "" || repository.deleted) return false;
  return account.admin || (await readRoles(db, account)).has(repository.id);
}

/** The roles that an account was granted, or has because a repository is public, by repository id. */
export async function readRoles(db: AccessDatabase, account: AccountRow): Promise<Map<string, Role>> {
  const publicRepositories = await db.selectFrom("repositories").select("id").where("public", "=", true).execute();
  const granted = await db
    .selectFrom("members")
    .select(["repository_id", "role"])
    .where("name_key", "=", account.name_key)
    .execute();
  return new Map([
    ...publicRepositories.map(({ id }) => [id, Role.ROLE_READ] as const),
    ...granted.map(({ repository_id, role }) => [repository_id, roleNamed(role)] as const),
  ]);
}

/** Reads the database and not the cache, or a token that was just revoked on another replica could create a new one. */
export async function callerOf(db: AccessDatabase, call: Call): Promise<Caller> {
  return requireValidToken(await findCaller(db, call.context.token_id), Date.now());
}

/** The names of the administrators who are not disabled. */
export async function findAdmins(db: AccessDatabase): Promise<string[]> {
  const admins = db.selectFrom("accounts").select("name").where("admin", "=", true).where("disabled_at", "=", "");
  return (await admins.execute()).map(({ name }) => name);
}

/** Finds the account that has this address or, failing that, one that has no address and is named for it. */
export async function findAccountByEmail(db: AccessDatabase, email: string): Promise<AccountRow | undefined> {
  const accounts = db.selectFrom("accounts").select(ACCOUNT_COLUMNS);
  return (
    (await accounts.where("email", "=", email).executeTakeFirst()) ??
    accounts.where("email", "=", "").where("name_key", "=", email).executeTakeFirst()
  );
}

/** Like `callerOf`, so that an administrator who was just demoted cannot promote themselves again on another replica. */
export async function adminOf(db: AccessDatabase, call: Call): Promise<Caller> {
  return requireAdmin(await callerOf(db, call));
}
