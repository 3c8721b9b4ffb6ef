import type { EventBody } from "../../../libs/contracts/event-body.js";
import { quote, Refusal } from "../../../libs/contracts/refusal.js";
import { decideCreateAccount } from "../access/decisions.js";
import { readEmail } from "../access/names.js";
import { cannotSignIn } from "../access/permissions.js";
import type { AccountRow } from "../access/tables.js";
import type { Identity } from "./provider.js";

/** The accounts that an identity could be. */
export interface Candidates {
  /** The account that this identity has signed in to before. */
  readonly linked: AccountRow | undefined;
  /** The account that has the identity's address. */
  readonly byEmail: AccountRow | undefined;
}

/** Returns the identity's address in lower case. Some providers let anybody enter any address, unverified. */
export function requireVerifiedEmail({ email, emailVerified }: Identity): string {
  const address = readEmail(email);
  if (!address) throw refused(`The provider gave no usable address (${quote(email)}): ask for an invitation instead.`);
  if (!emailVerified) throw refused(`The provider has not verified ${address}: verify it there, and sign in again.`);
  return address;
}

/** Chooses the account that an identity signs in to. The events link it, after creating it if need be. */
export function decideSignOn(
  identity: Identity,
  { linked, byEmail }: Candidates,
  allowedDomains: readonly string[],
): { account: string; isNew: boolean; events: EventBody[] } {
  const email = requireVerifiedEmail(identity);
  const { issuer, subject } = identity;
  const link = (account: string): EventBody => ({ $case: "identity_linked", value: { account, issuer, subject } });
  const known = linked ?? byEmail;
  if (!known) {
    if (!allowedDomains.includes(email.slice(email.indexOf("@") + 1)))
      throw refused(`${email} has no account here: ask an administrator to add one.`);
    const created = decideCreateAccount({ name: email, kind: "person", admin: false }, undefined);
    return { account: email, isNew: true, events: [...created, link(email)] };
  }
  if (known.disabled_at !== "") throw cannotSignIn(known);
  if (known.kind !== "person") throw refused(`${email} is the address of an agent: ask an administrator.`);
  // An address can pass to somebody else, who must not inherit the account.
  if (!linked && known.identity.startsWith(`${issuer} `)) {
    throw refused(
      `Another user of the provider has signed in as ${email} before: an administrator can run "muster account email" to allow you.`,
    );
  }
  return { account: known.name, isNew: false, events: linked ? [] : [link(known.name)] };
}

function refused(message: string): Refusal {
  return new Refusal("unauthenticated", message);
}
