import { test } from "vitest";
import { ReleaseIssueRequest } from "../../../../libs/contracts/index.js";
import { caller, claimed, created, given, linked, START, timeAt } from "../../../../test/tracker/given.js";
import { hashLease } from "../issues/lease.js";
import { decideExtension, decideRelease } from "./decide.js";

const open = created("t-1");
const release =
  (request = {}) =>
  ({ issue, texts, context }) =>
    decideRelease(issue, texts, ReleaseIssueRequest.fromPartial(request), context);

test("a claim stores only the lease's hash, and assigns the account", () =>
  given(open, caller("fleet", { agent: "one" }))
    .when(claimed(1_000))
    .thenEvents({ issue_claimed: { lease_hash: hashLease("secret"), assignee: "fleet", expires_at: timeAt(1_000) } }));

test("an issue that is assigned to the agent stays so", () =>
  given(created("t-1", { assignee: "one" }), caller("fleet", { agent: "one" }))
    .when(claimed())
    .thenEvents({ issue_claimed: { assignee: "one" } }));

test("a live claim keeps out even its own agent", () =>
  given(open, claimed()).when(claimed()).thenRefused("issue_claimed", "claimed by robin"));

test("work in progress without a lease cannot be claimed", () =>
  given(created("t-1", { status: "in_progress" }))
    .when(claimed())
    .thenRefused("issue_claimed", "without a lease"));

test("an issue that is not ready is refused with the reasons", () =>
  given(open, created("t-2"), linked("t-1", "blocks", "t-2"))
    .when(claimed())
    .thenRefused("issue_not_ready", "Why not."));

test("a release needs the lease, and makes the issue ready again", async () => {
  await given(open, claimed()).when(release()).thenRefused("issue_claimed");
  await given(open, claimed())
    .when(release({ lease: "secret" }))
    .thenState({ issue: { ready: true, assignee: "" } });
});

test("work in progress without a lease can be released", () =>
  given(created("t-1", { status: "in_progress" }))
    .when(release({ reason: "Stale" }))
    .thenEvents({ issue_released: { reason: "Stale", forced: false, status: "open" } }));

test("releasing an open issue only adds the notes", () =>
  given(open)
    .when(release({ append_notes: "Tried" }))
    .thenEvents("issue_updated"));

test("an extension adds to the expiry, if there is one", async () => {
  const extend = ({ issue }) => decideExtension(issue, 5_000);
  await given(open, claimed(1_000))
    .when(extend)
    .thenState({ issue: { due_at: START + 6_000, lease: { ttl_ms: 1_000 } } });
  await given(open, claimed(0)).when(extend).thenEvents();
});
