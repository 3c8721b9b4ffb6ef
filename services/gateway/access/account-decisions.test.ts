import { expect, test } from "vitest";
import { decideDisable, decideEnable, decideSetAdmin, decideSetEmail, emailArgument } from "./account-decisions.js";

const ann = { name: "ann", admin: true, disabled_at: "", email: "ann@acme.test", identity: "" };
const disabled = { ...ann, disabled_at: "2030-01-01T00:00:00Z" };
const refusal = (reason) => expect.objectContaining({ reason });

test("an administrator can be demoted or disabled while another one remains", () => {
  expect(decideSetAdmin(ann, false, ["ann", "bo"])).toMatchObject([{ value: { account: "ann", admin: false } }]);
  expect(decideDisable(ann, ["ann", "bo"])).toEqual([{ $case: "account_disabled", value: { account: "ann" } }]);
  expect(decideSetAdmin(disabled, false, ["bo"])).toHaveLength(1);
  expect(() => decideSetAdmin(ann, false, ["ann"])).toThrow(refusal("last_administrator"));
  expect(() => decideDisable(ann, ["ann"])).toThrow(refusal("last_administrator"));
});

test("what is so already appends nothing", () => {
  const decisions = [decideDisable(disabled, []), decideEnable(ann), decideSetAdmin(ann, true, ["ann"])];
  expect([...decisions, decideSetEmail(ann, ann.email, ann)].flat()).toEqual([]);
});

test("an address belongs to one account, and setting it again unlinks the identity", () => {
  expect(() => decideSetEmail(ann, "bo@acme.test", { name: "bo" })).toThrow(refusal("already_exists"));
  expect(decideSetEmail({ ...ann, identity: "issuer 7" }, ann.email, ann)).toHaveLength(1);
  expect([" Ann@Acme.test\r\n", ""].map(emailArgument)).toEqual(["ann@acme.test", ""]);
  for (const bad of ["ann", "a@b@acme.test", "\u212Aim@acme.test"])
    expect(() => emailArgument(bad)).toThrow(refusal("invalid_argument"));
});
