import { createHmac } from "node:crypto";
import { connect } from "@nats-io/transport-node";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { createClient } from "../../libs/client/grpc-client.js";
import { Event } from "../../libs/contracts/index.js";
import { newSession } from "../cli/session.js";
import { type HttpServer, startHttp } from "../support/http.js";
import type { Stack } from "../support/stack.js";
import { fleetIn } from "../tracker/fleet.js";
import { problemsOf, startConfigured, triageIn } from "./triage.js";

const stack = {} as Stack;
let receiver: HttpServer;
let isDown = false;
let pat: string;

beforeAll(async () => {
  receiver = await startHttp(() => ({ status: isDown ? 500 : 200 }));
  const notifiers = {
    hook: { kind: "webhook", account: "Pat", url: `${receiver.url}/hook`, secret_env: "SECRET" },
    phone: { kind: "ntfy", account: "pat", url: `${receiver.url}/ntfy/topic`, token_env: "NTFY" },
    chat: { kind: "slack", account: "pat", url_env: "SLACK" },
  };
  const env = { SECRET: "a secret", NTFY: "tk_1", SLACK: `${receiver.url}/slack` };
  Object.assign(stack, await startConfigured({ notifiers }, env));
  await stack.call("AccessService/CreateAccount", { name: "pat" });
  pat = (await stack.call("AccessService/CreateToken", { account: "pat" })).token;
});
afterAll(() => Promise.all([stack.stop?.(), receiver?.stop()]));

/** A repository in which `ann` may start agents. */
async function newTriage(repository?) {
  const triage = triageIn(stack, repository ?? (await stack.newRepository()));
  await triage.call("UpdateTriageSettings", { settings: { trusted_actors: ["ann"] } });
  let count = 0;
  const submit = async (reason: string, more = {}, request = {}) => {
    const notification = { id: `n${++count}`, reason, number: 1, actor: "ann", title: "Fix the cart", ...more };
    return (await triage.call("SubmitNotification", { notification, ...request })).triaged;
  };
  const tracker = (method: string, request = {}, token?: string) =>
    stack.call(`TrackerService/${method}`, { ...triage.repository, ...request }, { token });
  return { ...triage, submit, tracker };
}

const refusal = (reason: string, message?: RegExp) => ({
  reason,
  ...(message && { message: expect.stringMatching(message) }),
});

describe("notifications", () => {
  test("one that is sent many times at once counts once, and its event is on NATS", async () => {
    const triage = await newTriage();
    const { nats_url, nats_user: user, nats_password: pass } = stack.local;
    const nats = await connect({ servers: nats_url, user, pass });
    onTestFinished(() => nats.close());
    const heard = [];
    nats.subscribe("muster.events.triage.*.NotificationTriaged", {
      callback: (_, { data }) => void heard.push(Event.decode(data)),
    });
    await nats.flush();

    const notification = {
      id: "same",
      reason: "assigned",
      number: 1,
      actor: "ann",
      title: "nul \0 ✓",
      raw: '{"a": 1}',
    };
    const answers = await Promise.all(
      Array.from({ length: 10 }, () => triage.call("SubmitNotification", { notification })),
    );
    expect(answers.filter(({ duplicate }) => !duplicate)).toHaveLength(1);
    expect(new Set(answers.map(({ triaged }) => triaged.dispatch_id)).size).toBe(1);
    expect((await triage.call("ExplainNotification", { id: "same" })).triaged.notification).toMatchObject(notification);
    await expect.poll(() => heard).toMatchObject([{ body: { value: { triaged: { notification } } } }]);
  });

  test("one that is faulty is refused by its field", async () => {
    const { submit, notifications } = await newTriage();
    for (const fault of [
      { id: " " },
      { reason: "" },
      { number: -1 },
      { timestamp: "May 5" },
      { url: "file:///a" },
      { forge: "x" },
    ]) {
      const field = new RegExp(`notification.${Object.keys(fault)}`);
      await expect(submit("mention", fault)).rejects.toMatchObject(refusal("invalid_argument", field));
    }
    await expect(submit("mention", { id: "x".repeat(201) })).rejects.toMatchObject(refusal("too_large"));
    expect(await notifications()).toEqual([]);
  });

  test("a ping-pong ends in one inbox item", async () => {
    const triage = await newTriage();
    for (let round = 0; round < 9; round++) {
      const { dispatch_id: id } = await triage.submit("author");
      if (id) await triage.call("StartDispatch", { id }).then(() => triage.call("FinishDispatch", { id }));
    }
    expect(await triage.dispatches()).toHaveLength(5);
    expect(await triage.inbox()).toMatchObject([{ summary: expect.stringContaining("budget of 5 an hour") }]);
  });

  test("a withdrawal takes out its own request only, also when it arrives first", async () => {
    const { submit, dispatches } = await newTriage();
    const at = (minute: number, number = 1) => ({ timestamp: `2030-01-01T00:0${minute}:00Z`, number });
    await submit("assigned", at(1));
    await submit("review_requested", at(2));
    await submit("review_request_removed", at(3));
    await submit("unassigned", at(0));
    expect(await dispatches()).toMatchObject([
      { state: "waiting", role: "implementer", causes: [{ reason: "assigned" }] },
    ]);
    await submit("comment", at(4), { closed: true });
    expect(await dispatches()).toMatchObject([{ state: "cancelled" }]);
    expect((await submit("assigned", at(5))).decision.decided_by).toBe("guard:closed_thread");

    await submit("unassigned", at(2, 2));
    await submit("assigned", at(1, 2));
    expect(await dispatches(2)).toEqual([]);
  });
});

describe("dispatches", () => {
  test("gRPC clients that race get each dispatch once, and a thread runs one at a time", async () => {
    const { submit, repository } = await newTriage();
    const muster = createClient({ address: stack.local.grpc_address, token: stack.local.token });
    onTestFinished(() => muster.close());
    const ids = [(await submit("assigned")).dispatch_id, (await submit("review_requested", { number: 2 })).dispatch_id];
    const starts = await Promise.all(Array.from({ length: 8 }, () => muster.triage.startDispatch(repository)));
    expect(starts.flatMap(({ dispatch }) => dispatch?.id ?? []).sort()).toEqual(ids.toSorted());

    const next = { ...repository, id: (await submit("author")).dispatch_id };
    await expect(muster.triage.startDispatch(next)).rejects.toMatchObject(
      refusal("wrong_dispatch_state", /still running/),
    );
    await expect(muster.triage.finishDispatch(next)).rejects.toMatchObject(
      refusal("wrong_dispatch_state", /is waiting/),
    );
    await muster.triage.finishDispatch({ ...repository, id: ids[0], outcome: "failed" });
    expect((await muster.triage.startDispatch({ ...repository, role: "reviewer" })).dispatch).toBeUndefined();
    expect((await muster.triage.startDispatch(next)).dispatch).toMatchObject({ state: "running", started_by: "admin" });
  });

  test("StartDispatch obeys the pause and the cap", async () => {
    const { submit, call, repository } = await newTriage();
    const fleet = (method, request = {}) => stack.call(`FleetService/${method}`, { ...repository, ...request });
    await submit("assigned");
    const id = (await submit("assigned", { number: 2 })).dispatch_id;
    await fleet("PauseFleet");
    await expect(call("StartDispatch")).rejects.toMatchObject(refusal("paused"));
    await fleet("ResumeFleet");
    await fleet("UpdateFleetLimits", { max_running: 1 });
    expect((await call("StartDispatch")).dispatch.state).toBe("running");
    expect(await call("StartDispatch")).toEqual({ dispatch: null, held_back: expect.stringContaining("cap of 1") });
    await expect(call("StartDispatch", { id })).rejects.toMatchObject(refusal("wrong_dispatch_state", /cap of 1/));
    expect(await fleet("StartRun")).toMatchObject({ run: null, held_back: expect.stringContaining("cap of 1") });
  });

  test("StartDispatch can use the place that a run has given up", async () => {
    const { submit, call, repository } = await newTriage();
    const fleet = fleetIn(stack, repository);
    await stack.call("TrackerService/CreateIssue", { ...repository, fields: { title: "Queued" } });
    await fleet.call("UpdateFleetLimits", { max_running: 1 });
    const work = await fleet.start();
    await submit("assigned");
    expect(await call("StartDispatch")).toEqual({ dispatch: null, held_back: expect.stringContaining("cap of 1") });
    await work.report({ step: "queue", place: "given_up" });
    expect((await call("StartDispatch")).dispatch.state).toBe("running");
  });

  test("another writer cannot end a run, and an outsider sees none", async () => {
    const { submit, call, repository } = await newTriage();
    const id = (await submit("assigned")).dispatch_id;
    await call("StartDispatch", { id });
    const { token } = await stack.newAccount(repository);
    for (const method of ["FinishDispatch", "CancelDispatch"]) {
      await expect(call(method, { id }, token)).rejects.toMatchObject(refusal("permission_denied"));
    }
    const listed = (caller) => stack.call("TriageService/ListDispatches", {}, { token: caller });
    expect((await listed(token)).dispatches).toMatchObject([{ id }]);
    expect((await listed((await stack.newAccount()).token)).dispatches).toEqual([]);
  });
});

describe("the inbox", () => {
  const pushes = (path: string, text: string) =>
    receiver.requests.filter(({ url, body }) => url.pathname === path && body.includes(text));
  async function capturedByPat(problem: string) {
    const triage = await newTriage();
    await stack.call("AccessService/AddMember", { ...triage.repository, account: "pat", role: "write" });
    await stack.call("CaptureService/CaptureIssue", { ...triage.repository, problem }, { token: pat });
    return triage;
  }

  test("an issue that a person captured and another closes reaches their inbox and, after retries, their notifiers", async () => {
    const { tracker, inbox, events } = await capturedByPat("Totals <!channel> are wrong.");
    isDown = true;
    await tracker("CloseIssue", { id: "t-1", reason: "Rounded" });
    const item = {
      kind: "issue",
      issue_id: "t-1",
      title: "Totals <!channel> are wrong",
      summary: 'admin closed t-1: "Rounded"',
    };
    await expect.poll(() => inbox(pat)).toMatchObject([item]);
    expect(await inbox()).toEqual([]);
    await expect.poll(() => problemsOf(stack)).toMatch(/notifier hook cannot push.*500/);
    isDown = false;
    await expect.poll(() => events("PushEnded")).toMatchObject(Array(3).fill({ push_ended: { outcome: "delivered" } }));
    await expect.poll(() => problemsOf(stack)).toBe("");

    const tries = pushes("/hook", "Rounded");
    expect(tries.length).toBeGreaterThan(1);
    expect(new Set(tries.map(({ headers }) => headers["webhook-id"])).size).toBe(1);
    const { headers, body } = tries.at(-1);
    const signature = createHmac("sha256", "a secret").update(
      `${headers["webhook-id"]}.${headers["webhook-timestamp"]}.${body}`,
    );
    expect(headers["webhook-signature"]).toBe(`v1,${signature.digest("base64")}`);
    expect(JSON.parse(body).data).toMatchObject(item);
    const [ntfy] = pushes("/ntfy", "Rounded");
    expect([ntfy.headers.authorization, JSON.parse(ntfy.body)]).toMatchObject([
      "Bearer tk_1",
      { topic: "topic", title: item.title },
    ]);
    expect(JSON.parse(pushes("/slack", "Rounded")[0].body).text).toContain("Totals &lt;!channel&gt; are wrong");
  });

  test("an account that has lost a repository is neither shown nor pushed its items", async () => {
    const { tracker, inbox, repository, events } = await capturedByPat("Secrets leak.");
    isDown = true;
    await tracker("AddComment", { id: "t-1", text: "Private" });
    await expect.poll(() => problemsOf(stack)).toMatch(/cannot push/);
    const [{ id }] = await inbox(pat);
    await expect(stack.call("TriageService/GetInboxItem", { id })).rejects.toMatchObject(refusal("not_found"));
    await stack.call("AccessService/RemoveMember", { ...repository, account: "pat" });

    const { items } = await stack.call("TriageService/ListInbox", { state: "all" }, { token: pat });
    expect(items.map(({ title }) => title)).not.toContain("Secrets leak");
    await expect(stack.call("TriageService/GetInboxItem", { id }, { token: pat })).rejects.toMatchObject(
      refusal("not_found"),
    );
    await expect.poll(() => events("PushEnded")).toMatchObject(Array(3).fill({ push_ended: { outcome: "dropped" } }));
    isDown = false;
  });

  test("assignees and commenters hear, those who unsubscribed do not, and an import tells nobody", async () => {
    const { repository, text, call: tracker } = await newSession(stack);
    const { inbox } = triageIn(stack, repository);
    const [assignee, commenter] = [await stack.newAccount(repository), await stack.newAccount(repository)];
    const as = ({ token }, method, request) =>
      stack.call(`TrackerService/${method}`, { ...repository, id: "t-1", ...request }, { token });
    await tracker("CreateIssue", { fields: { title: "Old", assignee: assignee.account } });
    await as(commenter, "AddComment", { text: "Me too" });
    const line = { ...JSON.parse(await text(["export"])), title: "New", updated_at: "2099-01-01T00:00:00Z" };
    const others = Array.from({ length: 50 }, (_, n) => ({
      id: `x-${n}`,
      title: "Imported",
      assignee: assignee.account,
    }));
    await text(["import", "-", "--overwrite"], {
      stdin: [line, ...others].map((issue) => JSON.stringify(issue)).join("\n"),
    });
    await as(assignee, "SetSubscription", { subscribed: false });
    await tracker("CloseIssue", { id: "t-1" });

    await expect.poll(() => inbox(commenter.token)).toMatchObject([{ title: "New", summary: "admin closed t-1." }]);
    expect((await inbox(assignee.token)).map(({ summary }) => summary)).toEqual([
      `${commenter.account} commented on t-1: "Me too"`,
      `admin created t-1 for ${assignee.account}.`,
    ]);
  });

  test("a snoozed item comes back unread, at the top", async () => {
    const { submit, call, inbox } = await newTriage();
    const [first, second] = [(await submit("mention")).item_id, (await submit("mention")).item_id];
    await call("MarkInboxItem", { id: first, state: "snoozed", duration: "1h" });
    expect(await inbox()).toMatchObject([{ id: second }]);
    await call("MarkInboxItem", { id: first, state: "snoozed", duration: "10ms" });
    await expect.poll(inbox).toMatchObject([{ id: first, snoozed_until: "" }, { id: second }]);
    const { next_page_token: page_token } = await call("ListInbox", { limit: 1 });
    expect(await call("ListInbox", { limit: 1, page_token })).toMatchObject({
      items: [{ id: second }],
      next_page_token: "",
    });
  });
});

describe("the command line", () => {
  test("rules are tried, added and explained, and guards changed", async () => {
    const { repository, text, json, refused } = await newSession(stack);
    const { submit, call } = await newTriage(repository);
    expect(await json(["triage", "classify", "--reason", "mention"])).toEqual({ verdict: "surface", role: "" });
    await submit("mention", { labels: ["Agent"] });
    await submit("mention");
    const rule = ["triage", "rules", "add", "labelled", "--label", "agent", "--verdict", "agent"];
    expect((await refused(rule)).message).toMatch(/role of the rule "labelled"/);
    expect(await text([...rule, "--role", "reviewer", "--dry-run"])).toMatch(
      /n1 +surface +agent, reviewer.*\n.*1 of the last 2/,
    );
    expect((await call("GetTriageSettings")).settings.rules).toEqual([]);
    expect(await text([...rule, "--role", "reviewer"])).toMatch(/labelled +agent, reviewer +label agent/);

    const { item_id } = await submit("mention", { labels: ["agent"], actor: "eve" });
    expect(await text(["triage", "explain", item_id])).toMatch(
      /by guard:trusted_actor\n.*default.*\n.*rule "labelled".*\n.*"eve" is not known/,
    );
    expect(await text(["triage", "guards", "--off", "trusted_actor"])).toMatch(/trusted_actor +off/);
    await submit("mention", { labels: ["agent"], actor: "eve" });
    expect((await json(["triage", "explain", "n4"])).triaged.decision).toMatchObject({
      role: "reviewer",
      decided_by: "rule:labelled",
    });
    expect(await text(["triage", "list", "--verdict", "agent"])).toMatch(
      /^ID.*\nn4 +agent, reviewer +mention +eve +Fix the cart\n$/,
    );
    await expect(call("UpdateTriageSettings", { settings: {} })).rejects.toMatchObject(refusal("version_conflict"));
  });

  test("inbox items are listed, handed over, captured and read", async () => {
    const { repository, name, text, json } = await newSession(stack);
    const { submit, inbox, tracker } = await newTriage(repository);
    const { item_id: first } = await submit("mention", { title: "Red \x1b[31m\nline" });
    const { item_id: second } = await submit("mention", {
      number: 2,
      title: "Totals are wrong",
      url: "https://forge.test/2",
    });
    await submit("mention");
    const listing = await text(["inbox", "--repo", name]);
    expect(listing).toContain(`${second}  Totals are wrong\n  mention by ann in ${name}#2.`);
    expect(listing).not.toContain("\x1b");

    const { dispatch_id } = (await json(["inbox", "hand", first, "--role", "reviewer"])).item;
    expect(await text(["dispatches"])).toMatch(new RegExp(`${dispatch_id} +waiting +reviewer +${name}#1`));
    expect(await text(["dispatches", "cancel", dispatch_id, "--reason", "Not now"])).toBe(
      `Cancelled ${dispatch_id}.\n`,
    );
    expect(await text(["dispatches", dispatch_id])).toMatch(/State +cancelled[\s\S]*Not now/);
    expect(await text(["inbox", "capture", second])).toBe(`Filed as t-1 in ${name}.\n`);
    expect((await tracker("GetIssue", { id: "t-1" })).issue.description).toContain("https://forge.test/2");
    expect(await text(["inbox", "read", "--all", "--repo", name])).toBe("Marked 1 item as read.\n");
    expect(await inbox()).toEqual([]);
  });
});

test("a rebuild gives the same views, and tells nobody anything again", async () => {
  const everything = () =>
    Promise.all([
      stack.call("TriageService/ListDispatches", { state: "all" }),
      stack.call("TriageService/ListInbox", { state: "all" }),
      stack.call("TriageService/ListInbox", { state: "all" }, { token: pat }),
    ]);
  const [before, pushed] = [await everything(), receiver.requests.length];
  expect(before[0].dispatches.length).toBeGreaterThan(5);
  await stack.call("AdminService/Rebuild");
  expect(await everything()).toEqual(before);
  expect(receiver.requests).toHaveLength(pushed);
});
