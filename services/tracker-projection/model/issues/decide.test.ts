import { describe, test } from "vitest";
import { CloseIssueRequest } from "../../../../libs/contracts/index.js";
import { MAX_LABELS } from "../../../../libs/domain/issues/limits.js";
import { claimed, created, given, settings, timeAt, updated, wait } from "../../../../test/tracker/given.js";
import { decideClose, decideComment, decideDelete, decideReopen, decideSubscription } from "./decide.js";

const close =
  (request = {}) =>
  ({ issue, texts, context }) =>
    decideClose(issue, texts, CloseIssueRequest.fromPartial(request), context);
const open = created("t-1");
const manyLabels = Array.from({ length: MAX_LABELS }, (_, index) => `label-${index}`);

describe("create", () => {
  test("fills in the defaults, and cleans the labels", () =>
    given()
      .when(created("t-1", { title: " Task " }, [" ui", "ui"]))
      .thenEvents({
        issue_created: { fields: { title: "Task", status: "open", issue_type: "task", priority: "2" }, labels: ["ui"] },
      }));

  test("subscribes the author and the assignee", () =>
    given()
      .when(created("t-1", { assignee: "sam" }))
      .thenState({ issue: { subscribers: ["robin", "sam"], version: 1 } }));

  test("needs a title", () =>
    given()
      .when(created("t-1", { title: undefined }))
      .thenRefused("invalid_issue", "title is blank"));

  test("limits the labels", () =>
    given()
      .when(created("t-1", {}, [...manyLabels, "more"]))
      .thenRefused("too_large"));
});

describe("update", () => {
  test("that changes nothing has no events", () =>
    given(created("t-1", {}, ["ui"]))
      .when(updated({ fields: { title: "Task" }, add_labels: ["ui"], remove_labels: ["other"] }))
      .thenEvents());

  test("checks the version", async () => {
    await given(open)
      .when(updated({ version: 2 }))
      .thenRefused("version_conflict");
    await given(open)
      .when(updated({ version: 1, fields: { title: "New" } }))
      .thenEvents({ issue_updated: { fields: { title: "New" } } });
  });

  test("appends to the notes on a new line", () =>
    given(created("t-1", { notes: "One" }))
      .when(updated({ append_notes: "Two" }))
      .thenState({ texts: { notes: "One\nTwo" } }));

  test.each([
    [{ add_labels: ["c"], remove_labels: [" a "] }, ["b", "c"]],
    [{ add_labels: ["a"], remove_labels: ["a"] }, ["a", "b"]],
    [{ add_labels: ["b", "c"], replace_labels: true }, ["b", "c"]],
  ])("with %j leaves the labels %j", (request, labels) =>
    given(created("t-1", {}, ["a", "b"]))
      .when(updated(request))
      .thenState({ issue: { labels } }),
  );

  test("limits the labels", () =>
    given(created("t-1", {}, manyLabels))
      .when(updated({ add_labels: ["more"] }))
      .thenRefused("too_large"));

  test("with a lease renews it", () =>
    given(open, claimed(), wait(500))
      .when(updated({ comment: "Halfway", lease: "secret" }))
      .thenEvents("comment_added", { lease_renewed: { expires_at: timeAt(1_500) } }));

  test.each([
    ["open", "blocked", ["issue_updated"]],
    ["open", "closed", ["issue_closed"]],
    ["closed", "open", ["issue_reopened"]],
    ["closed", "blocked", ["issue_reopened", "issue_updated"]],
    ["closed", "done", ["issue_updated"]],
  ])("from %s to %s is %j", (from, status, events) =>
    given(settings({ statuses: { done: "closed" } }), created("t-1", { status: from }))
      .when(updated({ fields: { status } }))
      .thenEvents(...events),
  );

  test("of a claimed issue's status needs the lease, and ends the claim before it sets an assignee", async () => {
    const fields = { status: "open", assignee: "sam" };
    await given(open, claimed()).when(updated({ fields })).thenRefused("issue_claimed");
    await given(open, claimed())
      .when(updated({ fields, lease: "secret" }))
      .thenEvents("issue_released", { issue_updated: { fields: { assignee: "sam" } } });
  });
});

describe("close", () => {
  test("adds the notes first", () =>
    given(open)
      .when(close({ reason: "Done", append_notes: "How" }))
      .thenEvents(
        { issue_updated: { fields: { notes: "How" } } },
        { issue_closed: { reason: "Done", forced: false } },
      ));

  test("of a closed issue only adds the notes", () =>
    given(open, close())
      .when(close({ append_notes: "How" }))
      .thenEvents("issue_updated"));

  test.each([
    ["secret", false],
    ["", true],
  ])("by force with the lease %j records forced: %s", (lease, forced) =>
    given(open, claimed())
      .when(close({ lease, force: true }))
      .thenEvents({ issue_closed: { forced } }),
  );
});

test("only a closed issue is reopened, which clears its close reason", async () => {
  const reopen = ({ issue }) => decideReopen(issue, "Again");
  await given(open).when(reopen).thenEvents();
  await given(open, close({ reason: "Done" }))
    .when(reopen)
    .thenState({ issue: { status: "open", closed_at: "" }, texts: { close_reason: "" } });
});

test("deleting a claimed issue needs its lease", async () => {
  const remove =
    (lease) =>
    ({ issue, context }) =>
      decideDelete(issue, { lease, force: false, reason: "" }, context);
  await given(open, claimed()).when(remove("")).thenRefused("issue_claimed");
  await given(open, claimed())
    .when(remove("secret"))
    .thenState({ issue: { live: false, lease: null } });
});

test("a comment needs text, and renews a lease", async () => {
  const comment =
    (text, lease = "") =>
    ({ issue, now }) =>
      decideComment(issue, { text, lease }, now);
  await given(open).when(comment(" ")).thenRefused("invalid_argument");
  await given(open, claimed(), wait(1))
    .when(comment("Hi", "secret"))
    .thenEvents({ comment_added: { text: "Hi" } }, "lease_renewed");
});

test.each([
  ["robin", true, []],
  ["robin", false, ["issue_unsubscribed"]],
  ["sam", true, ["issue_subscribed"]],
  ["sam", false, []],
])("setting the subscription of %s to %s is %j", (account, subscribed, events) =>
  given(open)
    .when(({ issue }) => decideSubscription(issue, account, subscribed))
    .thenEvents(...events),
);
