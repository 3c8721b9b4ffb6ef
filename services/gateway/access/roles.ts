import { Role } from "../../../libs/contracts/index.js";
import { ROLES, type RoleName } from "../../../libs/domain/access/roles.js";

/** Indexed by `Role`. */
const ROLE_NAMES = ["", ...ROLES] as const;

export function roleName(role: Role): RoleName | "" {
  return ROLE_NAMES[role] ?? "";
}

/** Returns `ROLE_UNSPECIFIED`, which is below every role, for an unknown name. */
export function roleNamed(name: string): Role {
  return Math.max(ROLE_NAMES.indexOf(name as RoleName), Role.ROLE_UNSPECIFIED);
}
