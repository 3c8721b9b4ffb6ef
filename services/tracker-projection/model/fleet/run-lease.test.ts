import { test } from "vitest";
import { closed, created, finished, given, START, started, timeAt, wait } from "../../../../test/tracker/given.js";
import { decideRenewal, decideRunExtension } from "./run-lease.js";

const renew = ({ runRows, now }) => decideRenewal(runRows, "secret", now);
const withIssue = [created("t-1"), started({ ttl: "10s" })];
const withoutIssue = started({ ttl: "10s", dispatch: { id: "d-1", role: "reviewer" } });

test("a run that claimed its issue is renewed through the issue's lease", async () => {
  await given(withIssue, wait(9_999)).when(renew).thenEvents("lease_renewed");
  await given(withIssue, wait(9_999))
    .when(renew)
    .thenState({ runRows: { run: { due_at: START + 19_999 } } });
});

test("any other run has a lease of its own", () =>
  given(withoutIssue, wait(1_000))
    .when(renew)
    .thenEvents({ run_renewed: { expires_at: timeAt(11_000) } }));

test.each([
  ["has expired", [withoutIssue, wait(10_000)]],
  ["has finished", [withoutIssue, finished("answered")]],
  ["has had its issue closed", [withIssue, closed("t-1")]],
])("a run that %s has lost its lease", (_name, steps) => given(steps).when(renew).thenRefused("lease_lost"));

test("an extension adds to the expiry", () =>
  given(withoutIssue)
    .when(({ runRows }) => decideRunExtension(runRows.run, 500))
    .thenEvents({ run_renewed: { expires_at: timeAt(10_500) } }));
