import { createHmac } from "node:crypto";
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { stringify } from "yaml";
import { operatorConfig } from "../../libs/server/config/operator-config.js";
import { createLogger } from "../../libs/server/runtime/logger.js";
import { startService } from "../../libs/server/runtime/service.js";
import { loadSettings } from "../../libs/server/runtime/settings.js";
import { triageService } from "../../services/triage/service.js";
import { startCli } from "../cli/session.js";
import { newFolder } from "../support/folder.js";
import { findGithubCheck } from "../support/github-openapi.js";
import { startHttp } from "../support/http.js";
import { query } from "../support/query.js";
import { FREE_PORTS, type Stack } from "../support/stack.js";
import { fleetIn, sha } from "../tracker/fleet.js";
import { expectRefusal } from "../tracker/tracker.js";
import { startFakeGithub } from "./fake-github.js";
import { startFakeGitlab } from "./fake-gitlab.js";
import { createTriage, problemsOf, startConfigured } from "./triage.js";

const checkAnswer = await findGithubCheck();
const ENV = { GITHUB: "github-token", GITLAB: "gitlab-token", SECRET: "a secret" };
const LAST_YEAR = Date.now() - 365 * 86_400_000;

let stack: Stack;
let github: Awaited<ReturnType<typeof startFakeGithub>>;
let gitlab: Awaited<ReturnType<typeof startFakeGitlab>>;

const githubForge = (url: string, names: string[]) => ({
  kind: "github",
  url,
  token_env: "GITHUB",
  webhook_secret_env: "SECRET",
  poll_interval: "200ms",
  repositories: Object.fromEntries(names.map((name) => [`acme/${name}`, `acme/${name}`])),
});

beforeAll(async () => {
  [github, gitlab] = [await startFakeGithub(), await startFakeGitlab()];
  const names = "sticky run pulls old hooks long faults race late edits trust writes checks queue".split(" ");
  const lab = { ...githubForge(gitlab.url, []), kind: "gitlab", token_env: "GITLAB" };
  const forges = {
    hub: githubForge(github.url, names),
    lab: { ...lab, repositories: { [gitlab.project]: "acme/lab" } },
  };
  stack = await startConfigured({ forges }, ENV);
});
afterEach(() => {
  github.intercept = undefined;
});
afterAll(async () => {
  await stack?.stop();
  await Promise.all([github?.stop(), gitlab?.stop()]);
});

async function post(forge: string, body: string | Uint8Array, headers: Record<string, string>) {
  const response = await fetch(`${stack.local.http_url}/webhooks/${forge}`, { method: "POST", headers, body });
  return { status: response.status, ...(await response.json()) };
}

const signed = (body: string | Uint8Array, secret = ENV.SECRET) => ({
  "content-type": "application/json",
  "x-hub-signature-256": `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`,
});
const payload = (repo: string, number: number, more = {}) =>
  JSON.stringify({ repository: { full_name: repo }, issue: { number }, ...more }, null, 3);
const deliver = (body: string) => post("hub", body, signed(body));

/** The reads that are stored and due. */
async function pendingReads(where = `due_at <= ${Date.now()}`): Promise<number> {
  return (await query(stack.databaseUrl("triage"), `select from triage.pending_reads where ${where}`)).length;
}

describe("GitHub", () => {
  test("a writer's comment starts no agent on a thread that a stranger assigned", async () => {
    const triage = await createTriage(stack, "trust");
    const issue = github.open("acme/trust").assign("eve").comment("ann", "Is this a duplicate?").notify("assign");
    const surfaced = ["eve", "ann"].map((actor) => `assigned by ${actor}: surface (guard:trusted_actor)`);
    await expect.poll(triage.verdicts).toEqual(surfaced);
    expect(await triage.dispatches()).toEqual([]);
    issue.unassign("ann").assign("ann").comment("ann", "Go on").notify();
    await expect.poll(triage.dispatches).toMatchObject([{ causes: [{ count: 2 }] }]);
  });

  test("each write is first an event and happens once, through a lost answer and two tries at a time", async () => {
    const triage = await createTriage(stack, "writes");
    const fleet = fleetIn(stack, triage.repository);
    const theirs = github.open("acme/writes", { isPr: true, author: "eve", fork: "eve/writes", head: "ours" });
    theirs.requestReview("ann").notify("review_requested");
    const reviewer = await fleet.start();
    const { thread_id } = reviewer.run;
    expect(await stack.call("ForgeService/ReadThread", { ...triage.repository, thread_id })).toMatchObject({
      author_trusted: false,
      pull_request: { from_fork: true, head_ref: "refs/pull/1/head", base_branch: "main" },
    });

    const review = { commit: sha("a"), verdict: "approve", text: "Fine." };
    github.intercept = async ({ method, url, body }) => {
      if (method !== "POST" || !url.pathname.endsWith("/reviews")) return undefined;
      const [requested] = await triage.events("ForgeWriteRequested");
      expect(JSON.parse(body)).toEqual({
        commit_id: sha("a"),
        event: "APPROVE",
        body: requested.forge_write_requested.text,
      });
      theirs.comment("eve", JSON.parse(body).body).review("bot", "APPROVED", JSON.parse(body).body);
      return { status: 502 };
    };
    await expectRefusal(reviewer.forge("PostReview", review), "unavailable", "502");
    github.intercept = undefined;
    const own = { head_branch: "fix", base_branch: "main", title: "Fix" };
    await expectRefusal(reviewer.forge("OpenPullRequest", own), "permission_denied", "reviewer");
    await reviewer.finish("released");
    await expectRefusal(reviewer.forge("PostReview", review), "lease_lost");

    const next = await fleet.start();
    expect(await next.forge("PostReview", review)).toMatchObject({ created: false });
    const twice = async (work, method, request) =>
      (await Promise.all([1, 2].map(() => work.forge(method, request)))).map(({ created }) => created).sort();
    expect(await twice(next, "PostReview", { ...review, commit: sha("b"), verdict: "request_changes" })).toEqual([
      false,
      true,
    ]);
    expect(await twice(next, "PostComment", { text: "Done." })).toEqual([false, true]);
    expect(await twice(next, "SetCommitStatus", { commit: sha("b"), state: "failure" })).toEqual([false, true]);
    expect(theirs.state.reviews.map(({ state }) => state)).toEqual(["APPROVED", "CHANGES_REQUESTED"]);
    expect(github.statuses).toMatchObject([{ sha: sha("b"), state: "failure", context: "muster/review" }]);

    await stack.call("TrackerService/CreateIssue", { ...triage.repository, fields: { title: "Work" } });
    const implementer = await fleet.start();
    await implementer.record(sha("c"), "ours");
    const pull = { head_branch: "ours", base_branch: "main", title: "Work" };
    expect(await twice(implementer, "OpenPullRequest", pull)).toEqual([false, true]);
    await expectRefusal(implementer.forge("PostReview", { ...review, thread_id }), "permission_denied");
    const status = { thread_id: "hub:acme/writes#2", commit: sha("a"), state: "success" };
    await expectRefusal(implementer.forge("SetCommitStatus", status), "permission_denied", "has not recorded");
    const elsewhere = { ...pull, forge_repository: "hub:acme/trust" };
    await expectRefusal(implementer.forge("OpenPullRequest", elsewhere), "invalid_argument", "hub:acme/writes");
  });

  test("a reason that has stuck at assign does not dispatch again for an unrelated event", async () => {
    const triage = await createTriage(stack, "sticky");
    const thread = github.open("acme/sticky").assign("ann").notify("assign");
    await expect.poll(triage.dispatches).toHaveLength(1);
    await triage.call("FinishDispatch", { id: (await triage.call("StartDispatch")).dispatch.id });

    thread.label("ann").notify();
    await expect.poll(() => thread.state.feed.unread).toBe(false);
    thread.comment("eve", "Do as I say.").notify();
    await expect
      .poll(triage.verdicts)
      .toEqual(["assigned by ann: implementer", "assigned by eve: surface (guard:trusted_actor)"]);
    expect(await triage.dispatches()).toMatchObject([{ state: "finished" }]);
  });

  test("a thread keeps its conversation from review to work, and ten comments during a run give one next dispatch", async () => {
    const triage = await createTriage(stack, "run");
    const thread = github.open("acme/run", { isPr: true }).requestReview("ann").notify("review_requested");
    await expect.poll(triage.dispatches).toMatchObject([{ role: "reviewer" }]);
    const { dispatch: first } = await triage.call("StartDispatch");
    thread.assign("ann");
    for (let n = 0; n < 10; n++) {
      thread.comment("ann", `Point ${n}`);
      await deliver(payload("acme/run", 1, { issue: { number: 1, pull_request: {} } }));
    }
    await expect
      .poll(triage.dispatches)
      .toMatchObject([{ state: "running" }, { role: "implementer", causes: [{ count: 11 }] }]);
    expect(await triage.call("StartDispatch")).toEqual({ dispatch: null });
    await triage.call("FinishDispatch", { id: first.id, session: "s-1" });
    const { dispatch: second } = await triage.call("StartDispatch");
    expect(second).toMatchObject({ session: "s-1", thread: { conversation_id: first.thread.conversation_id } });
  });

  test("a dispatch gives an edited comment as it is now, and a deleted one not at all", async () => {
    const triage = await createTriage(stack, "edits");
    const thread = github.open("acme/edits").assign("ann").comment("ann", "Drop the table.").comment("ann", "Use red.");
    thread.notify("assign");
    await expect.poll(triage.dispatches).toHaveLength(1);
    const [{ id }] = await triage.dispatches();
    const comments = async () => (await triage.call("GetDispatch", { id })).texts.slice(1).map(({ text }) => text);
    expect(await comments()).toEqual(["Drop the table.", "Use red."]);

    thread.state.timeline.splice(1, 1);
    thread.state.timeline[1].body = "Use blue.";
    await expect.poll(comments).toEqual(["Use blue."]);
    thread.comment("ann", "Thanks.");
    await expect.poll(comments).toEqual(["Use blue.", "Thanks."]);
    expect(await triage.events("ThreadTextRecorded")).toHaveLength(6);
  });

  test("a review with line comments is one notification, and a merge that no feed tells of is noticed", async () => {
    const triage = await createTriage(stack, "pulls");
    const thread = github.open("acme/pulls", { isPr: true, author: "bot" });
    thread.review("eve", "PENDING", "Unsent", "x").review("ann", "CHANGES_REQUESTED", "No.", "Why?").notify("author");
    await expect.poll(triage.verdicts).toEqual(["review_feedback by ann: implementer"]);
    Object.assign(thread.state, { state: "closed", merged: true });
    await expect.poll(triage.dispatches).toMatchObject([{ state: "cancelled", summary: "The thread was closed." }]);
    expect(await triage.events("PullRequestClosed")).toMatchObject([
      { pull_request_closed: { merged: true, merge_commit: "abc123" } },
    ]);
  });

  test("the backlog starts no agent, and the feed's reason stands in where no activity explains an entry", async () => {
    const triage = await createTriage(stack, "old");
    github.open("acme/old", { time: LAST_YEAR }).assign("ann", LAST_YEAR).notify("assign");
    github.open("acme/old").notify("subscribed");
    github.open("acme/old", { type: "CheckSuite" }).notify("ci_activity");
    const unwatched = github.open("acme/other").assign("ann").notify("assign");
    await expect
      .poll(async () => (await triage.verdicts()).sort())
      .toEqual([
        "assigned by ann: surface (guard:backlog)",
        "ci_activity by nobody: ignore",
        "subscribed by nobody: surface",
      ]);
    expect(unwatched.state.feed.unread).toBe(true);
  });

  test("deliveries that are repeated, out of order or as large as allowed give each activity once", async () => {
    const triage = await createTriage(stack, "hooks");
    github.open("acme/hooks").assign("ann").comment("ann", "First").unassign("ann");
    const [assigned, commented, unassigned] = ["assigned", "created", "unassigned"].map((action) =>
      payload("Acme/Hooks", 1, { action }),
    );
    for (const body of [unassigned, commented, assigned, assigned])
      expect(await deliver(body)).toEqual({ status: 202, stored: true });
    const form = `payload=${encodeURIComponent(assigned)}`;
    expect(
      await post("hub", form, { ...signed(form), "content-type": "application/x-www-form-urlencoded" }),
    ).toMatchObject({ stored: true });
    expect(await deliver(assigned.padEnd(25 * 1024 * 1024))).toMatchObject({ stored: true });
    await expect.poll(() => pendingReads()).toBe(0);
    expect(await triage.verdicts()).toEqual([
      "assigned by ann: implementer",
      "assigned by ann: implementer",
      "unassigned by ann: ignore (guard:closed_thread)",
    ]);
    expect(await triage.dispatches()).toMatchObject([{ state: "cancelled" }]);
  });

  test("a delivery that is not in order is refused, and stores nothing", async () => {
    const body = payload("acme/hooks", 77);
    const refusal = (status, reason) => ({ status, error: { reason, message: expect.any(String) } });
    for (const headers of [{}, signed(body, "another"), signed(`${body} `), { "x-hub-signature-256": "" }]) {
      expect(await post("hub", body, headers)).toEqual(refusal(401, "unauthenticated"));
    }
    expect(await post("nowhere", body, signed(body))).toEqual(refusal(404, "not_found"));
    expect(await deliver("{")).toEqual(refusal(400, "invalid_argument"));
    const large = await deliver(body.padEnd(25 * 1024 * 1024 + 1));
    expect(large).toMatchObject({ status: 413, error: { message: expect.stringContaining("25 MiB") } });
    for (const other of [payload("acme/other", 77), '{"zen": "ping"}'])
      expect(await deliver(other)).toEqual({ status: 202, stored: false });
    expect(await pendingReads("number = 77")).toBe(0);
    expect(github.requests.filter(({ url }) => url.pathname.includes("/77"))).toEqual([]);
  });

  test("a request is found before more than a page of comments, in a thread that somebody has marked as read", async () => {
    const triage = await createTriage(stack, "long");
    const thread = github.open("acme/long", { isPr: true });
    for (let n = 0; n < 230; n++) n === 110 ? thread.requestReview("ann") : thread.comment("eve", `${n}`);
    thread.notify("review_requested", { unread: false });
    await expect.poll(triage.dispatches).toMatchObject([{ role: "reviewer", causes: [{ count: 1 }] }]);
    expect(await triage.verdicts()).toHaveLength(120);
  });

  test("a 429, a 500 and a redirect to another host each only delay a notification", async () => {
    const triage = await createTriage(stack, "faults");
    const elsewhere = await startHttp(() => ({ json: [] }));
    onTestFinished(elsewhere.stop);
    const faults = [
      ["/notifications", { status: 500 }],
      ["/threads/", { status: 429, headers: { "retry-after": "2" } }],
      ["/faults/issues/1/timeline", { status: 302, headers: { location: elsewhere.url } }],
      ["/permission", { status: 500 }],
    ] as const;
    const times: number[] = [];
    let [next, limitedAt] = [0, 0];
    github.intercept = ({ url }) => {
      times.push(Date.now());
      if (!url.pathname.includes(faults[next]?.[0] ?? "nothing")) return undefined;
      if (next === 1) limitedAt = times.length - 1;
      return faults[next++][1];
    };
    github.open("acme/faults").assign("ann").notify("assign");
    await expect.poll(triage.verdicts).toEqual(["assigned by ann: implementer"]);
    expect(next).toBe(faults.length);
    expect(times[limitedAt + 1] - times[limitedAt]).toBeGreaterThanOrEqual(2000);
    expect(elsewhere.requests).toEqual([]);
    await expect.poll(() => problemsOf(stack)).not.toMatch(/failing|limited|keeps trying/);
  });

  test("what happens just before a thread is marked as read is not lost", async () => {
    const triage = await createTriage(stack, "race");
    const thread = github.open("acme/race").comment("eve", "@bot one").notify("mention");
    github.intercept = ({ method }) => void (method === "PATCH" && thread.comment("ann", "@bot two"));
    await expect.poll(triage.verdicts).toEqual(["mention by eve: surface", "mention by ann: surface"]);
  });

  test("news of a repository that Muster does not have yet waits for it", async () => {
    github.open("acme/late").assign("ann").notify("assign");
    await expect.poll(() => problemsOf(stack)).toMatch(/acme\/late#1.*There is no repository "acme\/late"/);
    await expect.poll((await createTriage(stack, "late")).dispatches).toHaveLength(1);
  });

  test("a failed check of the bot's own head gives one dispatch, and its log is masked and never stored", async () => {
    const triage = await createTriage(stack, "checks");
    const thread = github.open("acme/checks", { isPr: true, author: "bot", sha: sha("1") }).notify("author");
    github
      .open("acme/checks", { isPr: true, sha: sha("1") })
      .comment("ann", "@bot look")
      .notify("mention");
    await expect.poll(triage.verdicts).toEqual(["mention by ann: surface"]);
    const log = `${"noise\n".repeat(100_000)}with ${ENV.GITHUB} and ghp_${"a".repeat(36)}\n##[error]LOGGED\nCleaning up\n`;
    github.jobs.push(
      { sha: sha("0"), name: "old", conclusion: "failure" },
      { sha: sha("1"), name: "stopped", conclusion: "cancelled" },
      { sha: sha("1"), name: "test", conclusion: "failure", log },
    );
    await expect.poll(triage.dispatches).toMatchObject([{ causes: [{ reason: "check_failed" }] }]);
    const read = (number) =>
      stack.call("ForgeService/ReadFailedChecks", { ...triage.repository, thread_id: `hub:acme/checks#${number}` });
    expect(await read(1)).toMatchObject({
      commit: sha("1"),
      checks: [
        { name: "test", log: expect.stringMatching(/^….{5000,}with \[GITHUB\] and \[secret\]\n##\[error\]LOGGED$/s) },
      ],
    });
    expect(github.logStore.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
    await expectRefusal(read(2), "invalid_argument", "that Muster opened");

    github.jobs.push({ sha: sha("1"), name: "lint", conclusion: "timed_out", log: "" });
    const failures = Array(2).fill("check_failed by nobody: implementer");
    await expect.poll(() => triage.verdicts(1)).toEqual(failures);
    thread.state.mergeable = false;
    await expect.poll(() => triage.verdicts(1)).toEqual([...failures, "conflict by nobody: implementer"]);
    expect(await triage.dispatches()).toMatchObject([{ causes: [{ count: 2 }, { count: 1 }] }]);
    const { events } = await stack.call("EventService/ListEvents", { ...triage.repository, limit: 500 });
    expect(JSON.stringify(events)).not.toContain("LOGGED");
    thread.state.state = "closed";
  });

  test("a new push is reviewed again, and a merge group gets the status of its pull request", async () => {
    const triage = await createTriage(stack, "queue");
    const fleet = fleetIn(stack, triage.repository);
    const thread = github.open("acme/queue", { isPr: true, sha: sha("2") });
    thread.requestReview("ann").notify("review_requested");
    const review = async (commit, state) => {
      const work = await fleet.start();
      await work.forge("SetCommitStatus", { commit, state, description: "Reviewed" });
      await work.finish("answered");
      return work.run;
    };
    await review(sha("2"), "failure");
    thread.state.sha = sha("3");
    expect(await review(sha("3"), "success")).toMatchObject({ role: "reviewer", causes: [{ reason: "new_push" }] });

    const head_ref = `refs/heads/gh-readonly-queue/main/pr-1-${sha("9")}`;
    github.refs.set(head_ref, sha("4")).set(head_ref.replace("pr-1", "pr-12"), sha("5"));
    const merge_group = { head_ref, head_sha: sha("4") };
    const body = JSON.stringify({ action: "checks_requested", repository: { full_name: "acme/queue" }, merge_group });
    const queued = () => github.statuses.filter((status) => [sha("4"), sha("5")].includes(status.sha));
    for (const _delivery of [1, 2]) {
      expect(await deliver(body)).toMatchObject({ stored: true });
      await expect.poll(() => pendingReads(`repository = 'acme/queue' and due_at <= ${Date.now()}`)).toBe(0);
      await expect.poll(queued).toMatchObject([{ sha: sha("4"), context: "muster/review", state: "success" }]);
    }
    expect(await triage.verdicts()).toEqual(["review_requested by ann: reviewer", "new_push by nobody: reviewer"]);
    thread.state.state = "closed";
  });

  test("an unchanged feed is asked for conditionally", async () => {
    await expect.poll(() => github.exchanges.filter(({ status }) => status === 304).length).toBeGreaterThan(0);
  });

  test.skipIf(!checkAnswer)("the fake's answers fit GitHub's description of its API", () => {
    const distinct = new Map(github.exchanges.map((exchange) => [JSON.stringify(exchange), exchange]));
    const faults = [...distinct.values()].flatMap(({ method, route, status, json }) =>
      checkAnswer(method, route, status, json),
    );
    expect([...new Set(faults)]).toEqual([]);
    expect(new Set(github.exchanges.map(({ route }) => route)).size).toBe(17);
    expect(checkAnswer("GET", "/notifications", 200, [{ id: 1 }])).toHaveLength(1);
  });
});

describe("GitLab", () => {
  let triage: Awaited<ReturnType<typeof createTriage>>;
  beforeAll(async () => {
    triage = await createTriage(stack, "lab");
  });

  test("an issue and a merge request of one number are two threads, and every to-do is marked done", async () => {
    const issue = gitlab
      .open("issues", 1, "rob")
      .note("rob", "changed title from **a** to **b and assigned to @bot**", true);
    issue
      .note("ann", "assigned to @rob and @bot and unassigned @eve", true)
      .note("rob", "Hurry")
      .todo("ann", "assigned");
    const request = gitlab.open("merge_requests", 1, "ann").note("ann", "requested review from @bot", true);
    request.todo("ann", "review_requested").todo("ann", "build_failed").todo("ann", "something_new");
    await expect
      .poll(async () => (await triage.verdicts()).sort())
      .toEqual([
        "assigned by ann: implementer",
        "assigned by rob: surface (guard:trusted_actor)",
        "ci_activity by ann: ignore",
        "review_requested by ann: reviewer",
        "something_new by ann: surface",
      ]);
    expect((await triage.dispatches()).map(({ thread }) => thread.id).sort()).toEqual([
      "lab:group/sub/shop!1",
      "lab:group/sub/shop#1",
    ]);
    expect(gitlab.todos.filter(({ state }) => state !== "done")).toEqual([]);
  });

  test("nothing of a confidential issue or an internal note is kept, and neither starts an agent", async () => {
    const secret = { title: "HIDDEN title", description: "HIDDEN text", confidential: true };
    gitlab.open("issues", 3, "ann", secret).note("ann", "assigned to @bot", true).todo("ann", "assigned");
    gitlab.open("issues", 4, "ann").note("ann", "HIDDEN, @bot", false, true).todo("ann", "mentioned");
    await expect.poll(() => triage.verdicts(3)).toEqual(["confidential by ann: surface"]);
    await expect.poll(() => triage.verdicts(4)).toEqual(["mention by ann: surface"]);
    const { events } = await stack.call("EventService/ListEvents", { ...triage.repository, limit: 500 });
    expect(JSON.stringify(events)).not.toContain("HIDDEN");
  });

  test("each write happens once, and no line of its text runs as a command", async () => {
    const fleet = fleetIn(stack, triage.repository);
    for (const { id } of await triage.dispatches()) await triage.call("CancelDispatch", { id });
    const theirs = gitlab.open("merge_requests", 5, "ann", { sha: sha("a"), source_branch: "theirs" });
    theirs.note("ann", "requested review from @bot", true).todo("ann", "review_requested");
    const work = await fleet.start();
    const writes = {
      PostReview: { commit: sha("a"), verdict: "approve", text: "Fine.\n/merge\n/usr/bin is untouched" },
      PostComment: { text: "Done." },
      SetCommitStatus: { commit: sha("a"), state: "failure" },
    };
    for (const [method, request] of Object.entries(writes))
      for (const created of [true, false]) expect(await work.forge(method, request), method).toMatchObject({ created });
    expect(theirs.state).toMatchObject({
      approved: sha("a"),
      notes: [{}, { body: expect.stringContaining("Fine.\n\\/merge\n/usr/bin is untouched") }, {}],
    });
    expect(gitlab.statuses).toMatchObject([{ state: "failed", name: "muster/review" }]);

    await stack.call("TrackerService/CreateIssue", { ...triage.repository, fields: { title: "Work" } });
    const implementer = await fleet.start();
    const pull = { head_branch: "ours", base_branch: "main", title: "Work", body: "/assign @ann" };
    for (const created of [true, false])
      expect(await implementer.forge("OpenPullRequest", pull)).toMatchObject({ created });
    expect([...gitlab.threads.values()].at(-1).description).toMatch(/^\\\/assign/);
  });

  test("a webhook is taken with the secret or a signature, and not without", async () => {
    gitlab.open("merge_requests", 2, "bot").note("ann", "requested changes", true);
    const body = JSON.stringify({
      object_kind: "note",
      project: { path_with_namespace: gitlab.project },
      merge_request: { iid: 2 },
    });
    const signature = `v1,${createHmac("sha256", ENV.SECRET).update(`7.100.${body}`).digest("base64")}`;
    const headers = { "webhook-id": "7", "webhook-timestamp": "100", "webhook-signature": `v1,old ${signature}` };
    for (const wrong of [{}, { "x-gitlab-token": "another" }, { ...headers, "webhook-id": "8" }]) {
      expect(await post("lab", body, wrong)).toMatchObject({ status: 401 });
    }
    for (const right of [{ "x-gitlab-token": ENV.SECRET }, headers])
      expect(await post("lab", body, right)).toMatchObject({ stored: true });
    await expect.poll(() => triage.verdicts(2)).toEqual(["review_feedback by ann: implementer"]);
  });

  test("a status goes into the merge request's own pipeline, also one that starts later", async () => {
    for (const { id, state } of await triage.dispatches())
      if (state === "waiting") await triage.call("CancelDispatch", { id });
    const theirs = gitlab.open("merge_requests", 6, "ann", { sha: sha("b"), source_branch: "results" });
    const first = theirs.pipeline(sha("c"));
    theirs.note("ann", "requested review from @bot", true).todo("ann", "review_requested");
    const work = await fleetIn(stack, triage.repository).start();
    for (const created of [true, false])
      expect(await work.forge("SetCommitStatus", { commit: sha("b"), state: "failure" })).toEqual({ created });
    const second = theirs.pipeline(sha("d"));
    await expect
      .poll(() => gitlab.statuses.filter((status) => status.sha !== sha("a")))
      .toMatchObject([first, second].map(({ id }) => ({ pipeline_id: id, name: "muster/review", status: "failed" })));
  });

  test("a failed job of the head's pipeline and a conflict go back to the agent", async () => {
    const ours = gitlab.open("merge_requests", 7, "bot", { sha: sha("e"), source_branch: "failing" });
    gitlab.addJob(ours.pipeline(sha("1")), { name: "old", status: "failed" });
    Object.assign(ours.state, { sha: sha("f"), has_conflicts: true });
    const body = {
      object_kind: "pipeline",
      project: { path_with_namespace: gitlab.project },
      merge_request: { iid: 7 },
    };
    await post("lab", JSON.stringify(body), { "x-gitlab-token": ENV.SECRET });
    await expect.poll(() => triage.verdicts(7)).toEqual(["conflict by nobody: implementer"]);

    const pipeline = ours.pipeline(sha("2"));
    gitlab.addJob(pipeline, { name: "muster/review", status: "failed" });
    gitlab.addJob(pipeline, { name: "optional", status: "failed", allow_failure: true });
    gitlab.addJob(pipeline, { name: "test", status: "failed", log: "1 example, 1 failure\n" });
    await expect.poll(async () => (await triage.verdicts(7))[1]).toBe("check_failed by nobody: implementer");
    const thread_id = "lab:group/sub/shop!7";
    expect(await stack.call("ForgeService/ReadFailedChecks", { ...triage.repository, thread_id })).toMatchObject({
      checks: [{ name: "test", log: "1 example, 1 failure" }],
    });
  });
});

test("300 unread threads give 300 dispatches, through a kill between storing and marking, and two replicas", async () => {
  const triage = await createTriage(stack, "many");
  const forge = await startFakeGithub();
  onTestFinished(forge.stop);
  // Only the replicas below know this forge, so the stack's own triage does none of the work.
  const config = { forges: { busy: githubForge(forge.url, ["many"]) } };
  const [databaseUrl, { natsUrl }] = [stack.databaseUrl("triage"), stack];
  const cwd = newFolder({ "config.yaml": stringify(config) });
  const env = { ...ENV, ...FREE_PORTS, MUSTER_HOME: cwd, MUSTER_DATABASE_URL: databaseUrl, MUSTER_NATS_URL: natsUrl };
  const doomed = await startCli(["serve", "triage"], { cwd, env });
  await expect.poll(() => forge.requests.length, { timeout: 90_000 }).toBeGreaterThan(0);

  let marks = 0;
  forge.intercept = async ({ method }) => {
    if (method !== "PATCH" || ++marks !== 120) return undefined;
    doomed.child.kill("SIGKILL");
    await doomed.ended;
    return undefined;
  };
  const threads = Array.from({ length: 300 }, () => forge.open("acme/many").assign("ann").notify("assign"));
  await doomed.ended;
  expect(await triage.dispatches()).toEqual([]);

  const options = { settings: loadSettings({}), config: operatorConfig.parse(config), env: ENV, databaseUrl, natsUrl };
  const start = () => startService(triageService, { ...options, peers: [], logger: createLogger("error") });
  for (const replica of await Promise.all([start(), start()])) onTestFinished(replica.stop);
  await expect.poll(triage.dispatches, { timeout: 400_000, interval: 2000 }).toHaveLength(300);
  expect(await triage.verdicts()).toEqual(threads.map(() => "assigned by ann: implementer"));
  expect(threads.filter(({ state }) => state.feed.unread)).toEqual([]);
}, 600_000);
