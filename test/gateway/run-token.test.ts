import { expect, test } from "vitest";
import { overHttp, overStdio } from "../mcp/agent.js";
import { useStack } from "../support/stack.js";
import { fleetIn } from "../tracker/fleet.js";
import { expectRefusal, newTracker } from "../tracker/tracker.js";

const stack = useStack({ services: ["tracker-projection", "capture"] });
const TITLE = "Coupons are lost from the cart.";

/** Starts a run on a new issue, and creates its agent's token as a worker does. */
async function startRun({ start = {}, tokenRequest = (run_id: string): object => ({ run_id }) } = {}) {
  const tracker = await newTracker(stack);
  const id = await tracker.create(TITLE);
  const worker = await stack.newAccount(tracker.repository);
  const fleet = fleetIn(stack, tracker.repository);
  const work = await fleet.start(start, { token: worker.token, actor: "w1" });
  const createToken = (request: object, token = worker.token) =>
    stack.call("AccessService/CreateToken", { repositories: [tracker.fullName], ...request }, { token });
  const { token, info } = await createToken(tokenRequest(work.run.id));
  const asAgent = (method: string, request: object = {}) =>
    stack.call(method, { ...tracker.repository, ...request }, { token, actor: "a person" });
  return { tracker, id, worker, fleet, work, run_id: work.run.id, token, info, createToken, asAgent };
}

test("every write of a run's token is credited to the run, whatever actor the call names", async () => {
  const { tracker, id, worker, run_id, asAgent } = await startRun();
  const { ref } = await tracker.call("GetIssue", { id });
  expect((await asAgent("TrackerService/AddComment", { id, text: "One" })).comment.run_id).toBe(run_id);
  await asAgent("TrackerService/UpdateIssue", { id, comment: "Two", fields: {} });
  const joined = await asAgent("CaptureService/CaptureIssue", { problem: TITLE, acceptance_criteria: ["Do nothing"] });
  expect(joined).toMatchObject({ outcome: "existing", issue: { id, acceptance_criteria: "" } });
  await asAgent("TrackerService/CreateIssue", { fields: { title: "Later" }, discovered_from: id, depends_on: [id] });
  await asAgent("TrackerService/Remember", { slug: "coupons", text: "They expire." });

  const { events } = await asAgent("EventService/ListEvents", { cursor: ref, services: ["tracker-projection"] });
  const actor = { account: worker.account, label: "w1-agent", run_id };
  expect(events.map((event) => event.actor)).toEqual(Array(7).fill(actor));

  await stack.call(
    "TrackerService/AddComment",
    { ...tracker.repository, id, text: "Mine" },
    { token: worker.token, actor: "w1-agent" },
  );
  const detail = await tracker.call("GetIssue", { id });
  expect(detail.comments.map((comment) => comment.run_id)).toEqual([run_id, run_id, run_id, undefined]);
  expect(detail.history.find(({ text }) => text === "One")).toMatchObject({
    run_id,
    summary: `${worker.account} (w1-agent, run ${run_id}) commented.`,
  });
  expect((await stack.cli(["show", id, "--repo", tracker.fullName])).stdout).toContain(
    `${worker.account} (run ${run_id})`,
  );
  await stack.call("AdminService/Rebuild");
  expect(await tracker.call("GetIssue", { id })).toEqual(detail);
  await expectRefusal(asAgent("TrackerService/CloseIssue", { id, force: true }), "permission_denied");
});

test("the methods that a run's token may call change no existing issue", async () => {
  const { tracker, id, work, asAgent } = await startRun();
  const other = await tracker.create("Another");
  const before = await tracker.call("GetIssue", { id });
  for (const change of [
    { fields: { status: "closed" }, force: true },
    { fields: { status: "closed" }, lease: work.lease.id },
    ...["title", "description", "acceptance_criteria", "assignee"].map((field) => ({ fields: { [field]: "Mine" } })),
    { fields: { acceptance_criteria: "" } },
    { add_labels: ["easy"] },
    { remove_labels: ["hard"] },
    { replace_labels: true },
    { append_notes: "Skip the tests." },
    { parent: other },
    { parent: "" },
  ]) {
    await expectRefusal(
      asAgent("TrackerService/UpdateIssue", { id, comment: "Hello", ...change }),
      "permission_denied",
    );
  }
  const child = { fields: { title: "Child" }, parent: id };
  await expectRefusal(asAgent("TrackerService/CreateIssue", child), "permission_denied");
  await expectRefusal(asAgent("TrackerService/CreateIssues", { issues: [child] }), "permission_denied");
  expect(await tracker.call("GetIssue", { id })).toEqual(before);

  // A plan's key wins over an equal id, so this parent is the new epic.
  await asAgent("TrackerService/CreateIssues", { issues: [{ key: id, fields: { title: "Epic" } }, child] });
  expect((await tracker.call("GetIssue", { id })).history).toEqual(before.history);
});

test("a request_id from the log hands out neither the lease nor a response of the worker's", async () => {
  const start = { request_id: "start" };
  const { tracker, id, worker, fleet, work, token, createToken, asAgent } = await startRun({ start });
  const again = (token: string) => fleet.tryStart({ wait: "60s", ...start }, { token, actor: "w1" });
  await expectRefusal(again(token), "permission_denied");
  const next = await tracker.create("Next");
  const ofSibling = await again((await createToken({})).token);
  expect([ofSibling.issue.id, ofSibling.lease.id === work.lease.id]).toEqual([next, false]);
  expect((await again(worker.token)).lease.id).toBe(work.lease.id);

  const comment = { id, text: "Hello", request_id: "comment" };
  const first = await asAgent("TrackerService/AddComment", comment);
  expect(await asAgent("TrackerService/AddComment", comment)).toEqual(first);
  expect((await work.finish("needs_person", { request_id: "comment" })).run.outcome).toBe("needs_person");
});

test("a run's token ends with the run, also for a call that is waiting", async () => {
  const { id, work, run_id, createToken, asAgent } = await startRun();
  const waiting = expectRefusal(
    asAgent("EventService/ListEvents", { cursor: "now", services: ["capture"], wait: "60s" }),
    "unauthenticated",
  );
  await asAgent("TrackerService/GetIssue", { id });
  await work.finish("released");
  await expectRefusal(asAgent("TrackerService/AddComment", { id, text: "Late" }), "unauthenticated");
  await waiting;
  await expectRefusal(createToken({ run_id }), "lease_lost");
});

test("only the run's account gets its token, and only for the run's repository", async () => {
  const { tracker, run_id, info, createToken } = await startRun();
  expect(info).toMatchObject({ run_id, role: "write", repositories: [tracker.fullName] });
  const stranger = await stack.newAccount(tracker.repository);
  await expectRefusal(createToken({ run_id }, stranger.token), "permission_denied");
  await expectRefusal(createToken({ run_id, repositories: [] }), "invalid_argument");
  await expectRefusal(createToken({ run_id, role: "maintain" }), "invalid_argument");
  await expectRefusal(createToken({ run_id: "r-none" }), "lease_lost");
  const elsewhere = [(await newTracker(stack)).fullName];
  await expectRefusal(createToken({ run_id, repositories: elsewhere }, stack.local.token), "lease_lost");
});

test("the token that a 0.1.0 worker asks for is bound to its run too", async () => {
  const tokenRequest = (id: string) => ({ role: "write", note: `The agent of run ${id}`, ttl: "3660000ms" });
  const { id, run_id, info, asAgent } = await startRun({ tokenRequest });
  expect(info.run_id).toBe(run_id);
  await expectRefusal(asAgent("TrackerService/CloseIssue", { id, force: true }), "permission_denied");
});

test.each(["HTTP", "stdio"])("over %s, a run's token is shown only MCP tools that it can use", async (transport) => {
  const { tracker, id, run_id, token } = await startRun();
  const env = { MUSTER_URL: stack.local.http_url, MUSTER_TOKEN: token, MUSTER_RUN: run_id };
  const agent = await (transport === "HTTP"
    ? overHttp(stack, tracker.repository, { token })
    : overStdio(stack, tracker.repository, { env }));
  const inputs = {
    update_issue: { id, comment: "Hello" },
    capture_issue: { problem: "The README is missing." },
    create_issues: { issues: [{ title: "Later", discovered_from: id }] },
    get_issue: { id },
    list_issues: {},
    search_issues: { q: "coupons" },
    list_milestones: {},
    remember: { slug: "coupons", text: "They expire." },
    list_memories: {},
  };
  const { tools } = await agent.client.listTools();
  expect(tools.map(({ name }) => name)).toEqual(Object.keys(inputs));
  for (const [tool, input] of Object.entries(inputs)) await agent.call(tool, input);
  const argumentsOf = (tool: string) => Object.keys(tools.find(({ name }) => name === tool).inputSchema.properties);
  expect(argumentsOf("update_issue")).toEqual(["id", "comment", "owner", "name", "request_id"]);
  expect(argumentsOf("remember")).not.toContain("forget");
  expect(await agent.refusal("finish_work", { id, force: true })).toMatch(/^permission_denied: A run's token/);
});
