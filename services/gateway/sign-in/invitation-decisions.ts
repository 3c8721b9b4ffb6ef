import { invalid, invalidArgument } from "../../../libs/contracts/arguments.js";
import { durationArgument } from "../../../libs/contracts/duration.js";
import type { EventBody } from "../../../libs/contracts/event-body.js";
import type { CreateInvitationRequest } from "../../../libs/contracts/index.js";
import { quote, Refusal } from "../../../libs/contracts/refusal.js";
import { requireEnabled } from "../access/account-decisions.js";
import { decideCreateAccount } from "../access/decisions.js";
import { cannotSignIn } from "../access/permissions.js";
import type { AccountRow } from "../access/tables.js";
import type { SignInTables } from "./tables.js";

const DAY_MS = 24 * 3600_000;
const DEFAULT_LIFETIME_MS = 7 * DAY_MS;
const MAX_LIFETIME_MS = 30 * DAY_MS;

export function invitationExpiry(ttl: string, now: number): number {
  const lifetime = durationArgument("ttl", ttl) ?? DEFAULT_LIFETIME_MS;
  if (lifetime === 0 || lifetime > MAX_LIFETIME_MS) throw invalid("ttl", `is ${quote(ttl)}: give up to 30d`);
  return now + lifetime;
}

export function decideInvite(
  { account: name, role }: Pick<CreateInvitationRequest, "account" | "role">,
  existing: AccountRow | undefined,
  expiresAt: number,
): EventBody[] {
  const value = { account: existing?.name ?? name, expires_at: new Date(expiresAt).toISOString() };
  const invited: EventBody = { $case: "account_invited", value };
  if (!existing) {
    if (role === "") throw invalidArgument("role", `${quote(name)} would be a new account: give it a role.`);
    return [...decideCreateAccount({ name, kind: "person", admin: false }, undefined), invited];
  }
  requireEnabled(existing);
  if (existing.kind !== "person")
    throw invalidArgument("account", `${existing.name} is an agent: give it a token, or invite another name.`);
  if (existing.admin && role !== "") {
    const message = `${existing.name} is an administrator, so the link would carry far more than ${role}: invite another name, or leave the role out.`;
    throw invalidArgument("role", message);
  }
  return [invited];
}

/** An invitation, with the accounts that it names. */
export interface Invitation extends Omit<SignInTables["invitations"], "account" | "hash" | "invited_by"> {
  readonly account: AccountRow;
  readonly inviter: AccountRow;
}

/** Refuses an invitation that can no longer be accepted. Only the holder of its code gets to see these messages. */
export function requireOpen(invitation: Invitation | undefined, now: number): Invitation {
  const refuse = (problem: string): Refusal =>
    new Refusal("unauthenticated", `${problem}: ask an administrator for a new one.`);
  if (!invitation) throw refuse("This invitation is incomplete, or a newer one has replaced it");
  const { account, inviter, used, expires_at, position } = invitation;
  const subject = `This invitation for ${account.name}`;
  if (account.disabled_at !== "") throw cannotSignIn(account);
  if (used) throw refuse(`${subject} has been used`);
  if (expires_at <= now) throw refuse(`${subject} expired at ${new Date(expires_at).toISOString()}`);
  // Somebody who has lost their rights must not get them back through a link that they made earlier.
  if (!inviter.admin || [account, inviter].some(({ disabled_position }) => disabled_position > position))
    throw refuse(`${subject} has been withdrawn`);
  return invitation;
}
