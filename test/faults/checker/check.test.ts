import { expect, test } from "vitest";
import { Event } from "../../../libs/contracts/index.js";
import { check } from "./check.js";
import { leaseHash } from "./effects.js";

const STREAM = "tracker-projection.shop";
const at = (second: number) => new Date(second * 1000).toISOString();

/** An event about t-1, which the call `request_id` caused. */
const fact = ($case: string, value: object, request_id = "", rest = {}) => ({
  body: { $case, value: { issue_id: "t-1", ...value } },
  request_id,
  causation_id: request_id,
  ...rest,
});
const call = (method: string, request_id: string, request: object, outcome: object = { answer: {} }) => ({
  method: `TrackerService/${method}`,
  request: { owner: "acme", name: "shop", id: "t-1", request_id, ...request },
  attempts: 1,
  sentAt: 0,
  endedAt: 1,
  ...outcome,
});
const claimed = (lease: string, until: number) =>
  fact("issue_claimed", { lease_hash: leaseHash(lease), expires_at: at(until), ttl_ms: 7_000 }, `claim-${lease}`);
const refused = (reason: string, attempts = 1) => ({ refusal: { reason, message: "No." }, attempts });

/** t-1 is created, commented on and claimed until second 10. Then come `facts`, one a second from second 4. */
function history({ facts = [], operations = [] } = {}) {
  const log = [
    fact("issue_created", { fields: { title: "Cart" } }, "create"),
    fact("comment_added", { text: "Seen" }, "comment"),
    claimed("first", 10),
    ...facts,
  ].map((event, index) => {
    const position = index + 1;
    const envelope = { id: `e${position}`, stream: STREAM, position, repository: "acme/shop" };
    return Event.fromPartial({ ...envelope, time: new Date(at(position)), ...event });
  });
  const issue = { id: "t-1" };
  return {
    operations: [
      call("CreateIssue", "create", { fields: { title: "Cart" } }, { answer: { issue } }),
      call("AddComment", "comment", { text: "Seen" }),
      call("ClaimWork", "claim-first", {}, { answer: { issue, lease: { id: "first" } } }),
      ...operations,
    ],
    log,
    readings: [log],
    issues: new Map([["acme/shop#t-1", { title: "Cart", closed: false, comments: ["Seen"] }]]),
    files: new Map(),
    shown: [],
    views: { live: { issues: ["a", "b"] }, rebuilt: { issues: ["b", "a"] } },
    crashes: [],
  };
}

const sound = history();
const [first, second, third] = sound.log;
const late = { time: new Date(at(10)) };
const farEnd = (category: string) =>
  fact("far_end_changed", { far_repository_id: "shop", far_issue_id: "t-1", state: { live: true, category } });
const underLease = (lease: string, rest = {}, sentAt = 10_000) => ({
  facts: [fact("lease_renewed", { expires_at: at(20) }, "renew", rest)],
  operations: [call("RenewLease", "renew", { lease }, { sentAt, answer: { lease: { expires_at: at(20) } } })],
});
const withFile = (...lines: string[]) => ({ ...sound, files: new Map([["acme/shop#t-1", lines]]) });
const failedSync = (error: string) =>
  history({ operations: [call("SyncSource", "sync", {}, { answer: { source: { error } } })] });
const twice = ($case: string, value: object) => history({ facts: [fact($case, value), fact($case, value)] });
const ranOut = (operations = []) => history({ facts: [fact("lease_expired", {}, "", late)], operations });
const withBeats = (count: number, sentAt: number) => ({
  ...ranOut(),
  heartbeats: Array(count).fill({ lease: "first", sentAt }),
});
const lostAt = (endedAt: number) =>
  ranOut([call("RenewLease", "renew", { lease: "first" }, { ...refused("lease_lost"), endedAt })]);
const read = (sentAt: number, comments: string[]) =>
  call("GetIssue", "read", {}, { sentAt, answer: { title: "Cart", comments } });
const edge = (issue_id: string, depends_on_id: string, more = {}, $case = "edge_added") => ({
  body: { $case, value: { edge: { issue_id, depends_on_id, type: "blocks", ...more } } },
});
const farEdge = ($case?: string) => edge("t-2", "t-1", { far_repository_id: "shop" }, $case);
const about = ($case: string, issue_id: string) => fact($case, { issue_id });
/** t-2 is claimed after these facts. */
const claimAfter = (...facts: object[]) =>
  history({ facts: [about("issue_created", "t-2"), ...facts, about("issue_claimed", "t-2")] });
const inApi = { stream: "tracker-projection.api", repository: "acme/api", position: 1 };
const landed = (closed: boolean, ...passes: boolean[]) => ({
  ...sound,
  issues: new Map([...sound.issues, ["acme/fleet#f-1", { title: "File", closed, comments: [] }]]),
  fleet: { repository: "acme/fleet", commits: passes.map((one) => ({ issue: "acme/fleet#f-1", passes: one })) },
});
const VERDICT = { digest: "d", findings: [{ text: "Rename a" }] };

test.each([
  ["a plain history", sound],
  ["repeated deliveries", { ...sound, readings: [[first, second, first, second, third]] }],
  ["a reading that a loss cut short", { ...sound, readings: [[first], sound.log] }],
  ["a claim after a lease ran out", history({ facts: [fact("lease_expired", {}, "", late), claimed("second", 20)] })],
  ["a claim after a release", history({ facts: [fact("issue_released", {}), claimed("second", 20)] })],
  ["a heartbeat of the holder", history(underLease("first"))],
  ["a heartbeat that was sent in time and waited", history(underLease("first", late, 9_000))],
  [
    "a late heartbeat after a stall",
    { ...history(underLease("first", late)), stalls: [{ from: 6_000, until: 9_000 }] },
  ],
  [
    "a far end that no edge points at any more",
    history({ facts: [farEdge(), farEdge("edge_removed"), farEnd("closed")] }),
  ],
  ["a fair refusal", history({ operations: [call("ClaimWork", "other", {}, refused("issue_claimed"))] })],
  [
    "a refused retry of a call that got through",
    history({ operations: [call("AddComment", "comment", {}, refused("lease_lost", 2))] }),
  ],
  ["a comment that reached its file", withFile("Seen")],
  ["a sync that a server's absence failed", failedSync("PostgreSQL cannot be reached")],
  ["a far end that is up to date", history({ facts: [farEdge(), farEnd("closed"), farEnd("open")] })],
  ["a lease that runs out after a few heartbeats", withBeats(3, 5_000)],
  ["a lease that runs out before its heartbeats", withBeats(20, 10_000)],
  ["lease_lost after the lease's end", lostAt(10_000)],
  ["a read that races with a write", history({ operations: [read(0, [])] })],
  ["a read that shows a write", history({ operations: [read(2, ["Seen"])] })],
  ["a claim after its blocker was closed", claimAfter(edge("t-2", "t-1"), about("issue_closed", "t-1"))],
  ["a claim after its edge was removed", claimAfter(edge("t-2", "t-1"), edge("t-2", "t-1", {}, "edge_removed"))],
  ["a diamond", history({ facts: [edge("a", "b"), edge("a", "c"), edge("b", "d"), edge("c", "d")] })],
  ["an issue that has landed once", landed(true, true)],
])("%s passes", (_name, given) => {
  expect(check(given)).toEqual([]);
});

test.each([
  ["CreateIssue", { fields: { title: "Other" } }, { issue: { id: "t-1" } }],
  ["CaptureIssue", { current_behavior: "It hangs" }, { issue: { id: "t-1", title: "Cart" } }],
  ["AddComment", { text: "Other" }, {}],
  ["AddEdge", { from: "t-1", to: "acme/api#a-1" }, {}],
  ["ClaimWork", {}, { issue: { id: "t-1" }, lease: { id: "second" } }],
  ["RenewLease", {}, { lease: { expires_at: at(20) } }],
  ["ReleaseIssue", { reason: "Tired" }, {}],
  ["CloseIssue", {}, {}],
  ["UpdateIssue", { add_labels: ["urgent"] }, {}],
  ["DeleteIssue", {}, {}],
  ["CreateIssues", { issues: [{ key: "a", fields: { title: "Cart" }, depends_on: ["t-9"] }] }, { ids: { a: "t-1" } }],
  ["ImportIssues", { ids: ["x-1"] }, {}],
  ["RequestReview", {}, { result: { digest: "d", findings: [{ text: "Rename a" }] } }],
  ["SubmitReply", { text: "VERDICT: accepted" }, {}],
  ["SubmitReply", { text: "MINOR a.ts:1 Rename a" }, {}],
  ["Webhook", { number: 1, comment: 2, text: "@bot" }, {}],
  ["SyncSource", { title: "Plan", status: "draft" }, { source: { error: "" } }],
  ["SyncSource", { removed: true }, { source: { error: "" } }],
])("an acknowledged %s that left no event is a lost write", (method, request, answer) => {
  expect(check(history({ operations: [call(method, "lost", request, { answer })] }))).toEqual([
    { kind: "lost write", detail: expect.stringContaining("the log lacks") },
  ]);
});

test.each([
  [
    "lost write",
    "a comment that only the log has",
    { ...sound, issues: new Map([["acme/shop#t-1", { title: "Cart", closed: false, comments: [] }]]) },
  ],
  [
    "applied twice",
    "two calls for one request",
    history({ facts: [fact("issue_created", { issue_id: "t-2" }, "create", { causation_id: "retry" })] }),
  ],
  [
    "applied twice",
    "one call that ran twice",
    history({ facts: [fact("comment_added", { text: "Seen" }, "comment")] }),
  ],
  [
    "refused but applied",
    "events of a refused call",
    history({ operations: [call("AddComment", "comment", {}, refused("lease_lost"))] }),
  ],
  ["bad answer", "an internal error", history({ operations: [call("AddComment", "other", {}, refused("internal"))] })],
  ["bad answer", "a call that is never answered", history({ operations: [call("AddComment", "other", {}, {})] })],
  ["bad answer", "a sync that Muster itself failed", failedSync("Muster failed: the server's log has the cause")],
  ["lost write", "a comment that its file lacks", withFile()],
  [
    "lost write",
    "a verdict that only the log has",
    history({
      facts: [fact("round_finished", { verdict: VERDICT })],
      operations: [call("RequestReview", "review", {}, { answer: { result: VERDICT } })],
    }),
  ],
  ["applied twice", "a comment that its file repeats", withFile("Seen", "Seen")],
  ["applied twice", "two rounds on one digest", twice("round_finished", { verdict: VERDICT })],
  ["applied twice", "a notification", twice("notification_triaged", { triaged: { notification: { id: "n" } } })],
  ["applied twice", "an inbox item", twice("inbox_item_added", { item: { notification_id: "n" } })],
  ["applied twice", "a reading of a task", twice("source_item_changed", { item: { status: { name: "draft" } } })],
  ["applied twice", "a task's way into the tracker", twice("issue_synced", { fields: { title: "Plan" } })],
  ["two holders", "a second claim", history({ facts: [claimed("second", 20)] })],
  ["two holders", "a lease that is ended early", history({ facts: [fact("lease_expired", {})] })],
  ["two holders", "a write under another lease", history(underLease("second"))],
  ["two holders", "a write after the lease's end", history(underLease("first", late))],
  [
    "gap in the log",
    "a position that is skipped",
    { ...history({ facts: [fact("issue_released", {}, "", { position: 5 })] }), readings: [sound.log] },
    "undelivered",
  ],
  ["undelivered", "a lost last message", { ...sound, readings: [[first, second]] }],
  ["undelivered", "a loss that is never made good", { ...sound, readings: [sound.log, [first, second]] }],
  ["out of order", "an event that overtakes another", { ...sound, readings: [[first, third, second]] }],
  [
    "unknown event",
    "a message that the log lacks",
    { ...sound, readings: [[...sound.log, { ...third, id: "other" }]] },
  ],
  ["lease lost", "a lease that runs out in spite of its heartbeats", withBeats(20, 5_000)],
  ["lease lost", "a refusal before the lease's end", lostAt(9_000)],
  ["stale read", "a read that lacks a comment", history({ operations: [read(2, [])] })],
  [
    "bad answer",
    "an issue that has vanished",
    history({ operations: [call("AddComment", "other", {}, refused("issue_not_found"))] }),
  ],
  ["lost write", "a deleted issue that is still there", history({ facts: [fact("issue_deleted", {})] })],
  ["not ready", "a claim of a blocked issue", claimAfter(edge("t-2", "t-1"))],
  ["not ready", "a claim of a closed issue", claimAfter(about("issue_closed", "t-2"))],
  [
    "not ready",
    "a claim under a blocked parent",
    claimAfter(about("issue_created", "t-3"), edge("t-3", "t-1"), edge("t-2", "t-3", { type: "parent-child" })),
  ],
  ["cycle", "three edges", history({ facts: [edge("a", "b"), edge("b", "c"), edge("c", "a")] })],
  [
    "cycle",
    "edges of two repositories",
    history({
      facts: [
        edge("a", "b", { far_repository_id: "api" }),
        { ...edge("b", "a", { far_repository_id: "shop" }), ...inApi },
      ],
    }),
  ],
  ["bad landing", "a commit that fails the check", landed(true, false)],
  ["bad landing", "two commits for one issue", landed(true, true, true)],
  ["bad landing", "a closed issue without a commit", landed(true)],
  ["bad landing", "an issue that stays open", landed(false, true)],
  ["stale far end", "a far end that is wrong", history({ facts: [farEdge(), farEnd("closed")] })],
  ["view differs", "a changed row", { ...sound, views: { live: { issues: ["a"] }, rebuilt: { issues: ["b"] } } }],
  ["view differs", "a doubled row", { ...sound, views: { live: { issues: ["a", "a"] }, rebuilt: { issues: ["a"] } } }],
  ["view differs", "a missing view", { ...sound, views: { live: {}, rebuilt: { issues: ["a"] } } }],
  ["crash", "a process that died", { ...sound, crashes: ["capture-0 ended with 1 by itself"] }],
])("%s: %s", (kind, _name, given, ...also) => {
  expect(check(given).map((violation) => violation.kind)).toEqual([kind, ...also]);
});
