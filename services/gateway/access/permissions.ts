import { type AccessRule, Role, Scope } from "../../../libs/contracts/index.js";
import type { RepositoryAccess, VisibleRepositories } from "../../../libs/contracts/internal.js";
import { Refusal } from "../../../libs/contracts/refusal.js";
import { MAX_CLOCK_SKEW_MS } from "../../../libs/domain/clock-skew.js";
import { deniedToRun } from "../../../libs/domain/runs/run-token.js";
import { roleName, roleNamed } from "./roles.js";
import type { AccountRow, RepositoryRow, TokenRow } from "./tables.js";

/** Who is calling: a token, and what its account has been granted. */
export interface Caller {
  readonly account: AccountRow;
  readonly token: TokenRow;
  /** The account's role in each repository that it can see, by repository id. Empty for an administrator. */
  readonly roles: ReadonlyMap<string, Role>;
  /** The repositories that this token can see. */
  readonly visible: VisibleRepositories;
}

export type Narrowing = Pick<TokenRow, "repository_ids" | "role">;

export function describeCaller(
  account: AccountRow,
  token: TokenRow,
  roles: ReadonlyMap<string, Role>,
  deleted_ids: string[] = [],
): Caller {
  const narrowed = token.repository_ids;
  const visible = account.admin
    ? { all: narrowed.length === 0, ids: narrowed.filter((id) => !deleted_ids.includes(id)), deleted_ids }
    : { all: false, ids: [...roles.keys()].filter((id) => coversRepository(token, id)).sort(), deleted_ids: [] };
  return { account, token, roles, visible };
}

export function isNarrowed({ repository_ids, role }: Narrowing): boolean {
  return repository_ids.length > 0 || role !== "";
}

export function isAdmin({ account, token }: Caller): boolean {
  return account.admin && !isNarrowed(token);
}

/** Whether `outer` allows everything that `inner` allows. */
export function isWithin(inner: Narrowing, outer: Narrowing): boolean {
  const repositoriesFit =
    outer.repository_ids.length === 0 ||
    (inner.repository_ids.length > 0 && inner.repository_ids.every((id) => coversRepository(outer, id)));
  const roleFits = outer.role === "" || (inner.role !== "" && roleNamed(inner.role) <= roleNamed(outer.role));
  return repositoriesFit && roleFits;
}

/** Returns `ROLE_UNSPECIFIED` if the caller cannot see the repository. */
export function roleIn({ account, token, roles }: Caller, repositoryId: string): Role {
  if (!coversRepository(token, repositoryId)) return Role.ROLE_UNSPECIFIED;
  const granted = account.admin ? Role.ROLE_MAINTAIN : (roles.get(repositoryId) ?? Role.ROLE_UNSPECIFIED);
  return token.role === "" ? granted : Math.min(granted, roleNamed(token.role));
}

/** Refuses a token that is unknown, revoked or expired, or whose account is disabled. */
export function requireValidToken(caller: Caller | undefined, now: number): Caller {
  if (!caller) throw unauthenticated("is not one of this server's");
  if (caller.account.disabled_at) throw cannotSignIn(caller.account);
  const { revoked_at, created_at, expires_at } = caller.token;
  if (revoked_at !== "") throw unauthenticated("has been revoked");
  if (expires_at !== "" && Date.parse(expires_at) <= now) throw unauthenticated(`expired at ${expires_at}`);
  // The expiry was computed from the same wrong clock, so the token would last far longer than its ttl.
  if (expires_at !== "" && Date.parse(created_at) > now + MAX_CLOCK_SKEW_MS)
    throw unauthenticated(`was created at ${created_at}, which is in the future by this server's clock`);
  return caller;
}

/** Checks the parts of a method's rule that depend on no repository. A missing or incomplete rule refuses everyone. */
export function requireScope(caller: Caller, rule: AccessRule | undefined): AccessRule {
  if (!rule || rule.scope === Scope.SCOPE_UNSPECIFIED || (namesRepository(rule) && !rule.role)) {
    throw new Refusal("permission_denied", "This method has no access rule, so nobody may call it: report this bug.");
  }
  if (caller.token.run_id !== "" && !rule.run_token)
    throw deniedToRun(caller.token.run_id, "call this method", "ask for it in a comment");
  if (rule.scope === Scope.SCOPE_ADMIN) requireAdmin(caller);
  return rule;
}

export function requireAdmin(caller: Caller): Caller {
  if (isAdmin(caller)) return caller;
  const message = "Only an administrator may do this: use an administrator's token that is not narrowed.";
  throw new Refusal("permission_denied", message);
}

export function namesRepository({ scope }: AccessRule): boolean {
  return scope === Scope.SCOPE_REPOSITORY || scope === Scope.SCOPE_ANY_REPOSITORY;
}

/** Refuses a caller whose role is below `minRole`. */
export function requireRole(caller: Caller, repository: RepositoryRow | undefined, minRole: Role): RepositoryAccess {
  const role = repository ? roleIn(caller, repository.id) : Role.ROLE_UNSPECIFIED;
  if (!repository || repository.deleted || role === Role.ROLE_UNSPECIFIED) throw repositoryNotFound();
  const { id, full_name, prefix, former_names } = repository;
  if (role < minRole) {
    const advice =
      roleName(role) === caller.token.role ? "use a token that is not narrowed" : "ask a maintainer for it";
    throw new Refusal(
      minRole === Role.ROLE_WRITE ? "repository_write_access_required" : "permission_denied",
      `This needs the role ${roleName(minRole)} in ${full_name}, and this token has ${roleName(role)}: ${advice}.`,
      { repository: full_name, role: roleName(role), required_role: roleName(minRole) },
    );
  }
  return { id, full_name, prefix, role, former_names };
}

/** The message omits the name, so that it is identical for a hidden repository and a missing one. */
export function repositoryNotFound(): Refusal {
  const message = `The repository does not exist, or this token cannot see it: check its name with "muster repos", or create it with "muster init".`;
  return new Refusal("repository_not_found", message);
}

export function cannotSignIn({ name }: AccountRow): Refusal {
  return new Refusal("unauthenticated", `The account ${name} has been disabled: ask an administrator.`);
}

function coversRepository({ repository_ids }: Narrowing, repositoryId: string): boolean {
  return repository_ids.length === 0 || repository_ids.includes(repositoryId);
}

function unauthenticated(problem: string): Refusal {
  return new Refusal("unauthenticated", `The token ${problem}: use another, or get one with "muster token create".`);
}
