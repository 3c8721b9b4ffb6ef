import { expect, test } from "vitest";
import { Role, Scope } from "../../../libs/contracts/index.js";
import { describeCaller, isAdmin, requireRole, requireScope, requireValidToken, roleIn } from "./permissions.js";

const caller = ({ admin = false, roles = {}, ...token } = {}) =>
  describeCaller(
    { name: "a", admin },
    { repository_ids: [], role: "", revoked_at: "", expires_at: "", ...token },
    new Map(Object.entries(roles)),
  );
const refusal = (reason) => expect.objectContaining({ reason });

test.each([
  [{}, Role.ROLE_UNSPECIFIED],
  [{ roles: { r: Role.ROLE_REVIEW } }, Role.ROLE_REVIEW],
  [{ roles: { r: Role.ROLE_REVIEW }, role: "write" }, Role.ROLE_WRITE],
  [{ roles: { r: Role.ROLE_READ }, role: "maintain" }, Role.ROLE_READ],
  [{ roles: { r: Role.ROLE_WRITE }, repository_ids: ["other"] }, Role.ROLE_UNSPECIFIED],
  [{ repository_ids: ["r"], role: "write" }, Role.ROLE_UNSPECIFIED],
  [{ admin: true }, Role.ROLE_MAINTAIN],
  [{ admin: true, role: "read" }, Role.ROLE_READ],
  [{ admin: true, repository_ids: ["other"] }, Role.ROLE_UNSPECIFIED],
])("%j has the role %i, and sees the repository if that is one", (given, role) => {
  const { visible } = caller(given);
  expect(roleIn(caller(given), "r")).toBe(role);
  expect(visible.all || visible.ids.includes("r")).toBe(role !== Role.ROLE_UNSPECIFIED);
});

test("any narrowing ends an administrator's powers, and an expiry does not", () => {
  const tokens = [{ role: "maintain" }, { repository_ids: ["r"] }, { expires_at: "2999-01-01T00:00:00Z" }];
  expect(tokens.map((token) => isAdmin(caller({ admin: true, ...token })))).toEqual([false, false, true]);
});

test("a token is dead from the instant it expires", () => {
  const expiring = caller({ expires_at: new Date(1000).toISOString() });
  expect(requireValidToken(expiring, 999)).toBe(expiring);
  expect(() => requireValidToken(expiring, 1000)).toThrow(refusal("unauthenticated"));
});

test.each([undefined, { scope: Scope.SCOPE_UNSPECIFIED }, { scope: Scope.SCOPE_REPOSITORY, role: 0 }])(
  "the rule %j lets nobody in",
  (rule) => expect(() => requireScope(caller({ admin: true }), rule)).toThrow(refusal("permission_denied")),
);

test("only a lack of write on a write method has a reason of its own", () => {
  const asReader = (least) => () => requireRole(caller({ roles: { r: Role.ROLE_READ } }), { id: "r" }, least);
  expect(asReader(Role.ROLE_WRITE)).toThrow(refusal("repository_write_access_required"));
  expect(asReader(Role.ROLE_MAINTAIN)).toThrow(refusal("permission_denied"));
});
