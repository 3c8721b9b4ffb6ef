import { expect, test } from "vitest";
import { caller, claimed, closed, created, given, timeAt, wait } from "../../../../test/tracker/given.js";
import { decideLeaseRenewal, readTtl, requireRightToEndClaim } from "./lease.js";

const held = [created("t-1"), claimed(1_000)];
const renew =
  (lease, ttlMs?) =>
  ({ issue, now }) =>
    decideLeaseRenewal(issue, { lease, force: false }, now, ttlMs);
const endClaim =
  (lease, force) =>
  ({ issue, context }) =>
    requireRightToEndClaim(issue, { lease, force }, context);

test("a renewal counts from now, with the lease's ttl or a new one", async () => {
  await given(held, wait(400))
    .when(renew("secret"))
    .thenEvents({ lease_renewed: { ttl_ms: 1_000, expires_at: timeAt(1_400) } });
  await given(held)
    .when(renew("secret", 0))
    .thenEvents({ lease_renewed: { ttl_ms: 0, expires_at: "" } });
});

test("a renewal that changes nothing, or has no lease, has no events", async () => {
  await given(held).when(renew("secret")).thenEvents();
  await given(held, wait(400)).when(renew("")).thenEvents();
});

test("another lease, or one that has ended, is lost", async () => {
  await given(held).when(renew("other")).thenRefused("lease_lost");
  await given(held, closed("t-1")).when(renew("secret")).thenRefused("lease_lost");
});

test("ending a claim needs no force with the lease, or if there is no claim", async () => {
  await given(held, caller("sam")).when(endClaim("secret", false)).thenResult(false);
  await given(created("t-1")).when(endClaim("", true)).thenResult(false);
});

test("without the lease, even the holder's account needs force", async () => {
  await given(held).when(endClaim("", false)).thenRefused("issue_claimed");
  await given(held).when(endClaim("old", true)).thenResult(true);
});

test("only a maintainer can force another account's claim", async () => {
  await given(held, caller("sam")).when(endClaim("", true)).thenRefused("permission_denied");
  await given(held, caller("sam", { isMaintainer: true }))
    .when(endClaim("", true))
    .thenResult(true);
});

test("a ttl is 0 or at least a second", async () => {
  expect(["", "0", "1s"].map(readTtl)).toEqual([undefined, 0, 1_000]);
  await given()
    .when(() => readTtl("999ms"))
    .thenRefused("invalid_argument", "a second or more");
});
