import fc from "fast-check";
import { expect, test } from "vitest";
import {
  decideAddMember,
  decideCreateAccount,
  decideCreateRepository,
  decideCreateToken,
  decideRemoveMember,
  decideRevokeToken,
  decideSetVisibility,
  requireManaged,
} from "./decisions.js";
import { describeCaller, roleIn } from "./permissions.js";

const REPOSITORIES = ["a", "b", "c"];
const narrowing = {
  repository_ids: fc.subarray(REPOSITORIES),
  role: fc.constantFrom("", "read", "write", "review", "maintain"),
};
const at = (ms) => new Date(ms).toISOString();
const end = ({ expires_at }) => (expires_at === "" ? Number.POSITIVE_INFINITY : Date.parse(expires_at));
const roles = (token) => REPOSITORIES.map((id) => roleIn(describeCaller({ admin: true }, token, new Map()), id));

test("no token makes one that can do more, or for longer", () => {
  const tokens = fc.record({ ...narrowing, expires_at: fc.constantFrom("", at(60_000)) });
  const requests = fc.record({ ...narrowing, ttl: fc.constantFrom("", "0", "30s", "60s", "61s") });
  const outcomes = new Set();
  const check = (inUse, request) => {
    let made = inUse;
    try {
      made = decideCreateToken({ ...request, id: "t", account: "a", note: "", now: 0 }, inUse)[0].value;
      outcomes.add("made");
    } catch (error) {
      outcomes.add(error.reason);
    }
    expect(end(made)).toBeLessThanOrEqual(end(inUse));
    for (const [index, role] of roles(made).entries()) expect(role).toBeLessThanOrEqual(roles(inUse)[index]);
  };
  fc.assert(fc.property(tokens, requests, check), { seed: 11, numRuns: 500 });
  expect(outcomes).toEqual(new Set(["made", "permission_denied"]));
});

test("what is so already appends nothing", () => {
  expect(decideRevokeToken({ id: "t", revoked_at: at(0) })).toEqual([]);
  expect(decideSetVisibility({ id: "r", public: true }, true)).toEqual([]);
  expect(decideAddMember({ repository_id: "r", account: "a", role: "read" }, "read")).toEqual([]);
});

const refusal = (reason) => expect.objectContaining({ reason });

test("an account is a person by default, and needs a free name and a known kind", () => {
  const when = (request, existing) =>
    decideCreateAccount({ name: "ann", kind: "", admin: false, ...request }, existing);
  expect(when({})).toEqual([{ $case: "account_created", value: { account: "ann", kind: "person", admin: false } }]);
  expect(() => when({}, { name: "Ann" })).toThrow(refusal("already_exists"));
  expect(() => when({ kind: "robot" })).toThrow(refusal("invalid_argument"));
  expect(() => when({ name: "a b" })).toThrow(refusal("invalid_argument"));
});

test("a new token inherits the limits that it does not ask for", () => {
  const inUse = { repository_ids: ["a", "b"], role: "write", expires_at: at(60_000) };
  const command = { id: "t", account: "ann", note: "", now: 0, ttl: "", role: "", repository_ids: [] };
  const when = (request) => decideCreateToken({ ...command, ...request }, inUse);
  expect(when({})).toEqual([{ $case: "token_created", value: { token_id: "t", account: "ann", note: "", ...inUse } }]);
  const narrower = { role: "read", repository_ids: ["a"], expires_at: at(30_000) };
  expect(when({ role: "read", repository_ids: ["a", "a"], ttl: "30s" })).toMatchObject([{ value: narrower }]);
  expect(() => when({ role: "owner" })).toThrow(refusal("invalid_argument"));
  expect(() => when({ note: "x".repeat(1001) })).toThrow(refusal("too_large"));
});

test("a token is revoked by an administrator, or by a token of its account that is at least as wide", () => {
  const token = { id: "t", account: "ann", role: "write", repository_ids: [], revoked_at: "" };
  const when = (account, role = "") =>
    decideRevokeToken(requireManaged({ account, token: { role, repository_ids: [] } }, token));
  const revoked = [{ $case: "token_revoked", value: { token_id: "t" } }];
  expect([when({ name: "ann" }, "write"), when({ name: "root", admin: true })]).toEqual([revoked, revoked]);
  expect(() => when({ name: "ann" }, "read")).toThrow(refusal("not_found"));
  expect(() => when({ name: "eve" })).toThrow(refusal("not_found"));
});

test("a repository is created once, and a repeat may not contradict it", () => {
  const when = (request, existing) =>
    decideCreateRepository({ owner: "acme", name: "Shop", prefix: "", ...request }, "r", existing);
  const value = { repository_id: "r", repository: "acme/Shop", prefix: "shop", public: false };
  expect(when({})).toEqual([{ $case: "repository_created", value }]);
  const shop = { full_name: "acme/Shop", prefix: "shop", public: true };
  expect([when({}, shop), when({ prefix: "shop", public: true }, shop)]).toEqual([[], []]);
  expect(() => when({ prefix: "store" }, shop)).toThrow(refusal("already_exists"));
  expect(() => when({ public: false }, shop)).toThrow(refusal("already_exists"));
});

test("visibility and roles change", () => {
  const [member, repository_id] = [{ repository_id: "r", account: "ann" }, "r"];
  const madePublic = { $case: "repository_visibility_changed", value: { repository_id, public: true } };
  expect(decideSetVisibility({ id: "r", public: false }, true)).toEqual([madePublic]);
  expect(decideAddMember({ ...member, role: "read" }, "write")).toEqual([
    { $case: "role_granted", value: { ...member, role: "write" } },
  ]);
  expect(() => decideAddMember({ ...member, role: "" }, "")).toThrow(refusal("invalid_argument"));
  expect(decideRemoveMember({ ...member, role: "read" })).toEqual([{ $case: "role_revoked", value: member }]);
  expect(decideRemoveMember({ ...member, role: "" })).toEqual([]);
});
