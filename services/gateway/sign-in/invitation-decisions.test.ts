import { expect, test } from "vitest";
import { decideInvite, requireOpen } from "./invitation-decisions.js";

const ann = { name: "Ann", kind: "person", admin: false, disabled_at: "", disabled_position: 0 };
const boss = { ...ann, name: "boss", admin: true };
const invite = (role, existing) => decideInvite({ account: "ann", role }, existing, 0).map(({ value }) => value);

test("an invitation adds a person if there is none, and is never for an agent", () => {
  expect(invite("read", undefined)).toMatchObject([{ account: "ann", admin: false }, { account: "ann" }]);
  expect(invite("", ann)).toMatchObject([{ account: "Ann" }]);
  expect(() => invite("read", { ...ann, kind: "agent" })).toThrow("is an agent");
});

test("it is open until the instant it expires, unless either account was disabled after it was made", () => {
  const open = (changes, now = 99) =>
    requireOpen({ account: ann, inviter: boss, used: false, expires_at: 100, position: 5, ...changes }, now);
  expect(open({ account: { ...ann, disabled_position: 4 } }).position).toBe(5);
  expect(() => open({}, 100)).toThrow("expired");
  expect(() => open({ inviter: { ...boss, disabled_position: 6 } })).toThrow("withdrawn");
});
