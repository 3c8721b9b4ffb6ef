import { readRoles } from "../access/lookups.js";
import { describeCaller, isAdmin, type Narrowing, roleIn } from "../access/permissions.js";
import { roleName } from "../access/roles.js";
import type { AccessDatabase, AccountRow, TokenRow } from "../access/tables.js";

const NOT_NARROWED: Narrowing = { repository_ids: [], role: "" };
const MAX_LISTED = 5;

/** Says in words what an account may do, such as `write in acme/shop, read in acme/docs`. */
export async function describeRights(db: AccessDatabase, account: AccountRow, token = NOT_NARROWED): Promise<string> {
  const caller = describeCaller(account, token as TokenRow, await readRoles(db, account));
  if (isAdmin(caller)) return "an administrator, who may do everything";
  const repositories = db
    .selectFrom("repositories")
    .select(["id", "full_name", "archived"])
    .where("deleted", "=", false);
  // The highest roles come first, because the list may be shortened.
  const roles = (await repositories.orderBy("name_key").execute())
    .map(({ id, ...repository }) => ({ ...repository, role: roleIn(caller, id) }))
    .filter(({ role }) => roleName(role) !== "")
    .sort((a, b) => b.role - a.role)
    .map(
      ({ full_name, archived, role }) => `${roleName(role)} in ${full_name}${archived ? " [archived, read-only]" : ""}`,
    );
  const more = roles.length > MAX_LISTED ? [`and a role in ${roles.length - MAX_LISTED} more`] : [];
  return [...roles.slice(0, MAX_LISTED), ...more].join(", ") || "no role in any repository";
}
