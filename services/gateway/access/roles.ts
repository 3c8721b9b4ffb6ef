import { Role } from "../../../libs/contracts/index.js";
import { quote, Refusal } from "../../../libs/contracts/refusal.js";
import { ROLES } from "../../../libs/domain/access/roles.js";

/** Indexed by `Role`. */
const ROLE_NAMES: readonly string[] = ["", ...ROLES];

export function roleName(role: Role): string {
  return ROLE_NAMES[role] ?? "";
}

/** `ROLE_UNSPECIFIED`, which is below every role, for a name that is none. */
export function roleNamed(name: string): Role {
  return Math.max(ROLE_NAMES.indexOf(name), Role.ROLE_UNSPECIFIED);
}

export function checkRole(name: string): void {
  if (roleNamed(name) === Role.ROLE_UNSPECIFIED) {
    const message = `${quote(name)} is not a role: use read, write, review or maintain.`;
    throw new Refusal("invalid_argument", message, { field: "role" });
  }
}
