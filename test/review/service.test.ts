import { expect, onTestFinished, test } from "vitest";
import { createClient } from "../../libs/client/grpc-client.js";
import { query } from "../support/query.js";
import { objectId as id } from "../support/review.js";
import { useStack } from "../support/stack.js";
import { MAJOR, MODERATE, PASS } from "./checkout.js";

const stack = useStack();
const file = (path, text) => ({ path, old_mode: "100644", new_mode: "100644", old_blob: id(""), new_blob: id(text) });

/** An account that drives reviews over gRPC, with no git and no CLI. */
async function newCaller(repository, role = "write", gate = {}) {
  const { account, token } = await stack.newAccount(repository, role);
  const muster = createClient({ address: stack.local.grpc_address, token });
  onTestFinished(() => muster.close());
  const api = muster.reviewGate;
  const about = (files, change = {}) => ({
    ...repository,
    gate: { name: "standards", ...gate },
    change: { branch: "main", base: "base-1", tree: id(JSON.stringify(files)), ...change },
    files: Object.entries(files).map(([path, text]) => file(path, text)),
  });
  const request = (files, change?, more?) =>
    api.requestReview({
      ...about(files, change),
      patches: Object.values(files).map((text) => `+${text}\n`),
      intent: "Change a",
      ...more,
    });
  const tasks = [];
  const review = async (files, replies, change?, more?) => {
    const left = [replies].flat();
    for (;;) {
      const { result, task } = await request(files, change, more);
      if (result) return result;
      tasks.push(task);
      const text = task.task === "judge" ? "VERDICT: accepted" : left.shift();
      await api.submitReply({
        ...repository,
        task_id: task.id,
        text,
        session: `talk-${tasks.length}`,
        model: "m token=x",
      });
    }
  };
  const fix = async (files, fixed, change?) => (await api.submitFix({ ...about(files, change), fix: fixed })).result;
  return { account, api, about, request, review, fix, tasks };
}

const events = async (repository) =>
  (await stack.call("EventService/ListEvents", { ...repository, services: ["review-gate"] })).events;

const inStore = (text, values?) => query(stack.databaseUrl("review-gate"), text, values);

test("after max_rounds a change is stuck, once, until a maintainer grants more", async () => {
  const repository = await stack.newRepository();
  const author = await newCaller(repository);
  // The base moves under open findings, which is a rebase and no new change.
  for (const round of [1, 2, 3, 4]) {
    expect(await author.review({ "src/a.ts": `v${round}` }, MAJOR, { base: `base-${round}` })).toMatchObject({
      round,
      state: "blocked",
      stuck: round === 4,
    });
  }
  const again = () => author.review({ "src/a.ts": "v5" }, PASS, { base: "base-4" });
  expect(await again()).toMatchObject({
    state: "blocked",
    stuck: true,
    trailer: "",
    reason: expect.stringContaining("gate retry"),
  });
  expect(author.tasks).toHaveLength(5);
  const inbox = () => stack.call("TriageService/ListInbox", repository);
  const told = { items: [{ kind: "review", summary: expect.stringContaining("gate retry") }] };
  await expect.poll(inbox).toMatchObject(told);
  const stuck = (await events(repository)).flatMap(({ review_stuck }) => review_stuck ?? []);
  expect(stuck).toEqual([
    {
      repository: `acme/${repository.name}`,
      change: `${author.account}:main`,
      gate: "standards",
      author: author.account,
      rounds: 4,
      summary: expect.stringContaining("1. MAJOR src/a.ts:1 It is wrong."),
      digest: expect.any(String),
    },
  ]);

  const { token } = await stack.call("AccessService/CreateToken", { account: author.account });
  await expect
    .poll(async () => (await stack.call("TriageService/ListInbox", repository, { token })).items)
    .toMatchObject([{ kind: "review", summary: stuck[0].summary }]);

  await stack.call("ReviewGateService/GrantRounds", { ...repository, digest: stuck[0].digest, reason: "It is mended" });
  expect(await again()).toMatchObject({ state: "passed", round: 5, stuck: false });
  await expect.poll(inbox).toMatchObject({ items: [] });
});

test("rounds with MODERATE findings cannot be rolled for ever, and passes use up none", async () => {
  const { review, fix } = await newCaller(await stack.newRepository(), "write", { max_rounds: 2 });
  for (const text of ["1", "2", "3"]) expect((await review({ "src/a.ts": text }, PASS)).state).toBe("passed");
  for (const text of ["4", "5"]) expect((await review({ "src/a.ts": text }, MODERATE)).state).toBe("fixes_required");
  expect(await review({ "src/a.ts": "6" }, PASS)).toMatchObject({ state: "blocked", stuck: true });
  expect((await fix({ "src/a.ts": "6" }, [{ path: "src/a.ts", lines: 2 }])).state).toBe("passed");
});

test("an independent verdict takes another account with the role review, and owes nothing to the author's", async () => {
  const repository = await stack.newRepository();
  const [author, reviewer, writer] = [
    await newCaller(repository, "review"),
    await newCaller(repository, "review"),
    await newCaller(repository),
  ];
  const files = { "src/a.ts": "two" };
  expect(await author.review(files, PASS)).toMatchObject({ attestation: "self-attested" });
  expect(await author.review(files, [], { author: writer.account })).toMatchObject({ attestation: "self-attested" });
  await expect(writer.request(files, { author: author.account })).rejects.toMatchObject({
    reason: "permission_denied",
  });
  expect(await writer.review(files, [])).toMatchObject({ attestation: "self-attested" });

  expect(await reviewer.review(files, MODERATE)).toMatchObject({ attestation: "independent", state: "fixes_required" });
  expect(reviewer.tasks).toMatchObject([{ task: "judge" }, { task: "review", session: "" }]);
  expect(await author.review(files, [])).toMatchObject({ attestation: "independent", state: "fixes_required" });
  expect(await author.fix({ "src/a.ts": "three" }, [{ path: "src/a.ts", lines: 2 }])).toMatchObject({
    state: "passed",
    attestation: "self-attested",
  });
});

test("a gate that demands independence gives its author no review, and takes no fix from them", async () => {
  const repository = await stack.newRepository();
  const gate = { independent: true };
  const [author, reviewer] = [await newCaller(repository, "write", gate), await newCaller(repository, "review", gate)];
  const [change, fixed, fix] = [{ name: "t-1" }, { "src/a.ts": "three" }, [{ path: "src/a.ts", lines: 2 }]];
  expect(await author.review({ "src/a.ts": "two" }, [], change)).toMatchObject({
    state: "blocked",
    reason: expect.stringContaining(`--author ${author.account}`),
  });
  await reviewer.review({ "src/a.ts": "two" }, MODERATE, change);
  await author.review({ "src/a.ts": "two" }, [], change);
  await expect(author.fix(fixed, fix, change)).rejects.toMatchObject({ reason: "fix_refused" });
  expect((await reviewer.fix(fixed, fix, change)).trailer).toContain("attestation=independent unreviewed-fix=yes");
  expect((await author.review(fixed, [], change)).state).toBe("passed");
  expect(author.tasks).toEqual([]);
});

test("a fix may touch reviewed files, files that findings name and new tests, and nothing else in scope", async () => {
  const { review, fix } = await newCaller(await stack.newRepository());
  const reviewed = { "src/a.ts": "two" };
  await review(reviewed, "MODERATE docs/a.md:3 It is out of date.\nVERDICT: major=0 moderate=1 minor=0");
  const refused = (files, fixed) =>
    fix(files, fixed).then(
      () => "accepted",
      ({ message }) => message,
    );
  expect(await refused({ ...reviewed, "src/new.ts": "x" }, [{ path: "src/new.ts", lines: 1, added: true }])).toContain(
    '"src/new.ts" was not reviewed',
  );
  expect(await refused({ ...reviewed, "src/old.test.ts": "x" }, [{ path: "src/old.test.ts", lines: 1 }])).toContain(
    "is not a new test",
  );
  expect(await refused({ "src/a.ts": "unmentioned" }, [{ path: "docs/a.md", lines: 1 }])).toContain(
    "is not in the fix",
  );
  expect(await refused(reviewed, [{ path: "unrelated.md", lines: 1 }])).toContain("nothing has changed");
  expect(
    await refused(reviewed, [
      { path: "docs/a.md", lines: 60 },
      { path: "test/a.ts", lines: 41, added: true },
    ]),
  ).toContain("101 lines");
  expect((await fix(reviewed, [{ path: "docs/a.md", lines: 100 }])).state).toBe("passed");
});

test("a MAJOR cannot be answered with a fix", async () => {
  const { review, fix } = await newCaller(await stack.newRepository());
  await review({ "src/a.ts": "two" }, MAJOR);
  expect(await fix({ "src/a.ts": "three" }, [{ path: "src/a.ts", lines: 2 }])).toMatchObject({
    state: "blocked",
    trailer: "",
  });
});

test("a large diff is split by file, its findings are joined, and a file that fits no call is refused", async () => {
  const { review, request, tasks } = await newCaller(await stack.newRepository(), "write", { max_diff_bytes: 100 });
  const files = { a: "a".repeat(60), b: "b".repeat(30), c: "c".repeat(60) };
  const result = await review(files, ["MINOR a:1 Small.\nVERDICT: major=0 moderate=0 minor=1", "Hm.", MAJOR]);
  expect(result.findings.map(({ number, grade }) => [number, grade])).toEqual([
    [1, "MAJOR"],
    [2, "MINOR"],
  ]);
  expect(tasks.slice(1).map(({ prompt }) => prompt.match(/^\+.*/gm))).toEqual([
    [`+${files.a}`, `+${files.b}`],
    [`+${files.c}`],
    null,
  ]);
  expect(tasks[3]).toMatchObject({ session: "talk-3", prompt: expect.stringContaining("could not be read") });
  await expect(request({ a: "a".repeat(100) })).rejects.toMatchObject({ reason: "too_large" });
});

test("a task has one holder, whom a retry is, until its time runs out", async () => {
  const repository = await stack.newRepository();
  const [one, other] = [await newCaller(repository), await newCaller(repository)];
  const [files, change] = [{ "src/a.ts": "two" }, { name: "t-1" }];
  const { task } = await one.request(files, change, { request_id: "first" });
  expect((await one.request(files, change, { request_id: "first" })).task).toEqual(task);
  expect(await other.request(files, change)).toEqual({ result: undefined, task: undefined });
  const reply = { ...repository, task_id: task.id, text: "VERDICT: accepted" };
  await expect(other.api.submitReply(reply)).rejects.toMatchObject({ reason: "lease_lost" });

  const expire = () => inStore("update review_gate.tasks set held_until = held_until - 60000 where id = $1", [task.id]);
  await expire();
  await one.api.renewTask({ ...repository, task_id: task.id });
  expect((await other.request(files, change)).task).toBeUndefined();
  const waiting = other.request(files, change, { wait: "60s" });
  await expire();
  expect((await waiting).task.task).toBe("judge");
  await expect(one.api.submitReply(reply)).rejects.toMatchObject({ reason: "lease_lost" });
});

test("a restated intent is judged, and opens a new conversation", async () => {
  const { review, tasks } = await newCaller(await stack.newRepository());
  await review({ "src/a.ts": "two" }, MAJOR);
  expect(await review({ "src/a.ts": "three" }, PASS, {}, { intent: "Change b", restate: true })).toMatchObject({
    intent: "Change b",
    round: 2,
  });
  expect(tasks.slice(2)).toMatchObject([
    { prompt: "<diff-intent>Change b</diff-intent>" },
    { task: "review", session: "" },
  ]);
});

test.each([
  [{ intent: "two\nlines" }, /one line/],
  [{ intent: "x".repeat(301) }, /301 characters/],
  [{ intent: " " }, /empty/],
  [{ gate: { name: "a b" } }, /not a name/],
  [{ gate: undefined }, /gate is missing/],
  [{ patches: [] }, /patches/],
  [{ files: [{ path: "a" }] }, /blob id/],
  [{ change: { name: "someone:main" } }, /colon/],
])("a faulty request is refused, and leaves no event: case %#", async (fault, words) => {
  const repository = await stack.newRepository();
  const { request } = await newCaller(repository);
  await expect(request({ a: "two" }, {}, fault)).rejects.toMatchObject({
    reason: "invalid_argument",
    message: expect.stringMatching(words),
  });
  expect(await events(repository)).toEqual([]);
});

test("a rebuild gives the same views and trailers, and neither the key nor a diff is ever stored with events", async () => {
  const repository = await stack.newRepository();
  const { review, about } = await newCaller(repository);
  const files = { "src/a.ts": "a line of the diff" };
  const { digest } = await review(files, MAJOR.replace("wrong", "wr\0ng"));
  const { result } = await stack.call("ReviewGateService/WaiveFindings", {
    ...repository,
    digest,
    findings: [1],
    reason: "Meant",
  });
  expect(result.trailer).toMatch(/^Reviewed-standards: reviewer=m_token_x major=1 /);
  expect((await events(repository)).map(({ type }) => type)).toEqual([
    "ChangeOpened",
    "ChangeSubmitted",
    "IntentJudged",
    "RoundFinished",
    "FindingsWaived",
  ]);

  const views = () =>
    Promise.all(
      ["changes", "verdicts", "authors"].map((table) => inStore(`select * from review_gate.${table} order by 1, 2, 3`)),
    );
  const before = await views();
  await stack.call("AdminService/Rebuild");
  expect(await views()).toEqual(before);
  expect((await stack.call("ReviewGateService/GetVerdict", about(files))).result).toEqual(result);

  const [{ private_key }] = await inStore("select private_key from review_gate.signing_key");
  const stored = await inStore(
    "select envelope as bytes from review_gate.events union all select response from review_gate.requests",
  );
  expect(
    stored.filter(({ bytes }) => bytes.includes(private_key.subarray(-32)) || bytes.includes("a line of the diff")),
  ).toEqual([]);
});
