import { expect, test } from "vitest";
import { decideSignOn } from "./sign-on-decisions.js";

const IDENTITY = { issuer: "https://id.acme.test", subject: "7", email: "Ann@acme.test", emailVerified: true };
const ann = { name: "ann", kind: "person", disabled_at: "", identity: "" };
const when = (candidates, identity = {}) => decideSignOn({ ...IDENTITY, ...identity }, candidates, ["acme.test"]);
const typesOf = ({ events }) => events.map(({ $case }) => $case);

test("a linked identity wins over the address, and an address links its account", () => {
  expect(when({ linked: { ...ann, name: "bo" }, byEmail: ann })).toEqual({ account: "bo", isNew: false, events: [] });
  expect(typesOf(when({ byEmail: ann }, { email: "ann@else.test" }))).toEqual(["identity_linked"]);
});

test("only an address in exactly an allowed domain gets a new account, which is no administrator", () => {
  expect(when({}).events[0].value).toEqual({ account: "ann@acme.test", kind: "person", admin: false });
  for (const email of ["ann@x.acme.test", "ann@acme.test.else.test", "acme.test@else.test"])
    expect(() => when({}, { email })).toThrow("has no account here");
  expect(() => when({}, { email: "ann@else.test@acme.test" })).toThrow("no usable address");
});

test("an address that has passed to another user gives no account, but a change of provider does", () => {
  expect(() => when({ byEmail: { ...ann, identity: "https://id.acme.test 6" } })).toThrow("Another user");
  expect(typesOf(when({ byEmail: { ...ann, identity: "https://old.acme.test 6" } }))).toEqual(["identity_linked"]);
});

test("an agent, a disabled account and an unverified address are refused", () => {
  expect(() => when({ byEmail: { ...ann, kind: "agent" } })).toThrow("of an agent");
  expect(() => when({ linked: { ...ann, disabled_at: "2030-01-01T00:00:00Z" } })).toThrow("has been disabled");
  expect(() => when({ linked: ann }, { emailVerified: false })).toThrow("has not verified");
});
