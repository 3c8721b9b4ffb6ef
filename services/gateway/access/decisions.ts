import { oneOf, within } from "../../../libs/contracts/arguments.js";
import { durationArgument } from "../../../libs/contracts/duration.js";
import type { EventBody } from "../../../libs/contracts/event-body.js";
import type {
  CreateAccountRequest,
  CreateRepositoryRequest,
  CreateTokenRequest,
} from "../../../libs/contracts/index.js";
import { quote, Refusal } from "../../../libs/contracts/refusal.js";
import { ROLES } from "../../../libs/domain/access/roles.js";
import { checkNewAccountName, checkPrefix, defaultPrefix, fullName } from "./names.js";
import { type Caller, isAdmin, isWithin, type Narrowing } from "./permissions.js";
import type { AccountRow, RepositoryRow, TokenRow } from "./tables.js";

const MAX_NOTE_LENGTH = 1_000;

export function decideCreateAccount(
  { name, admin, ...request }: Omit<CreateAccountRequest, "request_id">,
  existing: AccountRow | undefined,
): EventBody[] {
  checkNewAccountName(name);
  const kind = oneOf("kind", request.kind || "person", ["person", "agent"]);
  if (existing) {
    throw new Refusal("already_exists", `The account ${quote(existing.name)} exists: use it, or choose another name.`);
  }
  return [{ $case: "account_created", value: { account: name, kind, admin } }];
}

interface CreateToken extends Narrowing, Pick<CreateTokenRequest, "account" | "note" | "ttl"> {
  readonly id: string;
  readonly now: number;
  /** The run to bind the token to. The caller has checked that the run is active, and is the account's. */
  readonly run_id?: string;
}

/** A new token inherits any limit that the request omits from the token in use, and can never exceed that token. */
export function decideCreateToken(command: CreateToken, inUse: TokenRow): EventBody[] {
  const { id, account } = command;
  const note = within("note", command.note, MAX_NOTE_LENGTH);
  const run_id = inUse.run_id || command.run_id || undefined;
  if (command.role !== "") oneOf("role", command.role, run_id ? ["read", "write"] : ROLES);
  const narrowing: Narrowing = {
    role: command.role || (run_id ? "write" : inUse.role),
    repository_ids: command.repository_ids.length > 0 ? [...new Set(command.repository_ids)] : inUse.repository_ids,
  };
  if (!isWithin(narrowing, inUse)) {
    const message = "A token cannot create a wider one: ask for no more than it has, or use a wider token.";
    throw new Refusal("permission_denied", message);
  }
  const expires_at = decideExpiry(command, inUse);
  return [{ $case: "token_created", value: { token_id: id, account, note, expires_at, run_id, ...narrowing } }];
}

function decideExpiry({ ttl, now }: CreateToken, inUse: TokenRow): string {
  const lifetime = durationArgument("ttl", ttl);
  if (lifetime === undefined) return inUse.expires_at;
  if (inUse.expires_at !== "" && (lifetime === 0 || now + lifetime > Date.parse(inUse.expires_at))) {
    const message = `The token in use expires at ${inUse.expires_at}, and cannot create one that outlives it: give a shorter ttl, or none.`;
    throw new Refusal("permission_denied", message, { field: "ttl" });
  }
  return lifetime === 0 ? "" : new Date(now + lifetime).toISOString();
}

/** Whether the caller may list and revoke this token. */
export function mayManage(caller: Caller, token: TokenRow): boolean {
  return isAdmin(caller) || (token.account === caller.account.name && isWithin(token, caller.token));
}

/** Gives the same refusal for a missing token as for one that the caller may not manage, so neither is revealed. */
export function requireManaged(caller: Caller, token: TokenRow | undefined): TokenRow {
  if (token && mayManage(caller, token)) return token;
  // The caller may have sent the token's secret, so the message does not quote it.
  const message = "The token does not exist, or this token may not revoke it: give an id from the list of tokens.";
  throw new Refusal("not_found", message, { field: "token" });
}

export function decideRevokeToken(token: TokenRow): EventBody[] {
  return token.revoked_at === "" ? [{ $case: "token_revoked", value: { token_id: token.id } }] : [];
}

export function decideCreateRepository(
  request: Omit<CreateRepositoryRequest, "request_id">,
  id: string,
  existing: RepositoryRow | undefined,
): EventBody[] {
  if (request.prefix !== "") checkPrefix(request.prefix);
  if (!existing) {
    const prefix = request.prefix || defaultPrefix(request.name);
    const value = { repository_id: id, repository: fullName(request), prefix, public: request.public ?? false };
    return [{ $case: "repository_created", value }];
  }
  const { full_name, prefix } = existing;
  if (request.prefix !== "" && request.prefix !== prefix) {
    const message = `${full_name} exists with the prefix ${quote(prefix)}, which cannot change: leave the prefix out to use it as it is.`;
    throw new Refusal("already_exists", message, { repository: full_name, prefix });
  }
  if (request.public !== undefined && request.public !== existing.public) {
    const message = `${full_name} exists and is ${existing.public ? "public" : "private"}: use it as it is, or change that with SetVisibility.`;
    throw new Refusal("already_exists", message, { repository: full_name });
  }
  return [];
}

export function decideSetVisibility(repository: RepositoryRow, isPublic: boolean): EventBody[] {
  if (repository.public === isPublic) return [];
  return [{ $case: "repository_visibility_changed", value: { repository_id: repository.id, public: isPublic } }];
}

export interface Membership {
  readonly repository_id: string;
  readonly account: string;
  /** Empty if the account has no role in the repository. */
  readonly role: string;
}

export function decideAddMember(current: Membership, role: string): EventBody[] {
  oneOf("role", role, ROLES);
  return current.role === role ? [] : [{ $case: "role_granted", value: { ...current, role } }];
}

export function decideRemoveMember({ repository_id, account, role }: Membership): EventBody[] {
  return role === "" ? [] : [{ $case: "role_revoked", value: { repository_id, account } }];
}
