import { invalid } from "../../../libs/contracts/arguments.js";
import type { EventBody } from "../../../libs/contracts/event-body.js";
import { quote, Refusal } from "../../../libs/contracts/refusal.js";
import { readEmail } from "./names.js";
import type { AccountRow } from "./tables.js";

/** @param admins The names of the administrators who are not disabled. */
export function decideDisable(account: AccountRow, admins: readonly string[]): EventBody[] {
  if (account.disabled_at !== "") return [];
  requireAnotherAdmin(account, admins);
  return [{ $case: "account_disabled", value: { account: account.name } }];
}

export function decideEnable({ name, disabled_at }: AccountRow): EventBody[] {
  return disabled_at === "" ? [] : [{ $case: "account_enabled", value: { account: name } }];
}

/** @param admins The names of the administrators who are not disabled. */
export function decideSetAdmin(account: AccountRow, admin: boolean, admins: readonly string[]): EventBody[] {
  if (account.admin === admin) return [];
  if (!admin) requireAnotherAdmin(account, admins);
  return [{ $case: "admin_rights_changed", value: { account: account.name, admin } }];
}

/** Reads the address of a request. An empty one stays empty. */
export function emailArgument(given: string): string {
  const email = given.trim() === "" ? "" : readEmail(given);
  if (email === undefined) throw invalid("email", `is ${quote(given)}: give an address like ann@example.com, in ASCII`);
  return email;
}

/** @param holder The account that single sign-on finds by this address now. */
export function decideSetEmail(account: AccountRow, email: string, holder: AccountRow | undefined): EventBody[] {
  if (holder && holder.name !== account.name) {
    const message = `${email} is the address of the account ${holder.name}: give that account another one first.`;
    throw new Refusal("already_exists", message, { field: "email" });
  }
  if (account.email === email && account.identity === "") return [];
  return [{ $case: "account_email_changed", value: { account: account.name, email } }];
}

/** Refuses to give a disabled account a new way in. */
export function requireEnabled(account: AccountRow): AccountRow {
  if (account.disabled_at === "") return account;
  const message = `The account ${account.name} is disabled: run "muster account enable" first.`;
  throw new Refusal("account_disabled", message, { account: account.name });
}

function requireAnotherAdmin({ name }: AccountRow, admins: readonly string[]): void {
  if (admins.length !== 1 || admins[0] !== name) return;
  const message = `${name} is the last administrator: make another one with "muster account promote" first.`;
  throw new Refusal("last_administrator", message, { account: name });
}
