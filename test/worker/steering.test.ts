import { expect, test } from "vitest";
import { useStack } from "../support/stack.js";
import { MAJOR, newProject, PASS, SLOW } from "./project.js";

const stack = useStack();

test("a steer interrupts the agent, keeps its files, and changes what lands", async () => {
  const implement = [{ write: { "a.txt": "a\n", "b.txt": "b\n" }, hangs: true, spawns: true }, { sh: "rm b.txt" }];
  const project = await newProject(stack, { plan: { implement } });
  await project.add();
  const ran = project.once();
  await project.reached("implement");
  expect((await project.cli(["steer", "t-1", "Leave b.txt out."])).stdout).toContain("Steered t-1");
  expect(await ran).toMatchObject({ outcome: "landed", attempt: 1 });
  const { prompt } = project.calls("implement")[1];
  expect(prompt).toContain("Add a file");
  expect(prompt.match(/Leave b\.txt out\./g)).toHaveLength(1);
  expect(await project.git("-C", project.origin, "ls-tree", "--name-only", "main")).toMatch(/^a\.txt\nmuster/);
  await project.noStrays();
});

test("a comment during the turn, and an edit during the review, reach the agent before anything lands", async () => {
  const project = await newProject(stack, { gates: { standards: {} } });
  await project.add();
  for (const part of ["implement", "review"]) project.hold(part);
  const ran = project.once();
  await project.reached("implement");
  await project.call("TrackerService/AddComment", { id: "t-1", text: "Do not touch that file." });
  project.letGo("implement");
  await project.reached("review");
  await project.cli(["update", "t-1", "--description", "Make it blue."]);
  project.letGo("review");
  expect(await ran).toMatchObject({ outcome: "landed" });
  const [first, second, third] = project.calls("implement");
  expect(second).toMatchObject({ session: first.gave, prompt: expect.stringContaining("Do not touch that file.") });
  expect(third.prompt).toMatch(/description has been edited.*Make it blue\./s);
  expect(third.prompt).not.toContain("Do not touch");
  expect(await project.onMain("t-1.txt")).toBe("turn 3");
});

test("a stop holds with an idle worker about, and a retry goes on from the kept work", async () => {
  const implement = [{ write: { "a.txt": "a\n" }, hangs: true, spawns: true }, {}];
  const project = await newProject(stack, { plan: { "t-1": implement } });
  await project.add();
  await project.startWorker(["--concurrency", "2"]);
  await project.reached("implement");
  const [{ id }] = await project.runs();
  expect((await project.cli(["stop", id, "--reason", "Wrong approach"])).stdout).toContain("Stopped t-1");
  await project.noStrays();
  await project.add("Another");
  await expect.poll(project.landed, SLOW).toEqual(["t-2"]);
  expect(await project.runs("t-1")).toMatchObject([
    { outcome: "stopped", summary: "Stopped by admin: Wrong approach" },
  ]);
  expect((await project.issue()).status).toBe("open");

  await project.cli(["retry", "t-1"]);
  await expect.poll(project.landed, SLOW).toEqual(["t-2", "t-1"]);
  expect(await project.onMain("a.txt")).toBe("a");
  expect(project.calls("implement").at(-1).prompt).toContain("Wrong approach");
});

test("rework right after a stop waits for the stopped agent's folder", async () => {
  const project = await newProject(stack, { plan: { implement: [{ write: { "a.txt": "a\n" }, hangs: true }, {}] } });
  await project.add();
  const first = await project.startWorker();
  await project.reached("implement");
  first.child.kill("SIGSTOP");
  await project.call("FleetService/StopJob", { id: "t-1" });
  await project.call("FleetService/ReworkChange", { id: "t-1", text: "Finish it." });
  const second = await project.startWorker(["--once"]);
  await expect.poll(() => second.output.stderr, SLOW).toContain("Waiting for the stopped run");
  first.child.kill("SIGCONT");
  await expect.poll(project.landed, SLOW).toEqual(["t-1"]);
  expect(await project.onMain("a.txt")).toBe("a");
});

test("an answer arrives in the same conversation, on the machine that has it, and costs no attempt", async () => {
  const implement = [{ text: "QUESTION: Which store?\n- PostgreSQL\n- SQLite" }, { text: "QUESTION: Which port?" }, {}];
  const project = await newProject(stack, { worker: { max_attempts: 1 }, plan: { implement } });
  await project.add();
  const asked = await project.once();
  expect(asked.summary).toBe("Which store?\n- PostgreSQL\n- SQLite");
  await project.cli(["answer", "t-1", "SQLite"]);
  expect((await project.call("FleetService/StartRun", { host: "another", runner: "default" })).run).toBeNull();
  await project.once();
  await expect(project.call("FleetService/RetryJob", { id: asked.id })).rejects.toThrow("has had a newer run");
  await project.cli(["answer", "t-1", "8080"]);
  expect(await project.once()).toMatchObject({ outcome: "landed", attempt: 1 });
  const [first, , third] = project.calls("implement");
  expect(third).toMatchObject({ session: first.gave, prompt: expect.stringMatching(/Which port\?.*answers:.*8080/s) });
  expect(third.prompt).not.toContain("failed");
});

test("with `approve`, rework goes on in the conversation, and an approval lands those bytes with no other turn", async () => {
  const project = await newProject(stack, { gates: { standards: {} }, worker: { approve: true } });
  await project.add();
  const first = await project.once();
  expect(first.outcome).toBe("needs_person");
  expect(first.summary).toContain(`muster approve ${first.id}`);
  expect((await project.cli(["fleet"])).stdout).toContain(`muster approve ${first.id}`);
  await project.cli(["rework", "t-1", "Count to two."]);
  const second = await project.once();
  const turns = project.calls("implement");
  expect(turns[1]).toMatchObject({ session: turns[0].gave, prompt: expect.stringContaining("Count to two.") });
  expect(turns[1].files).toContain("t-1.txt");
  expect((await project.cli(["approve", first.id])).stderr).toContain("has had a newer run");
  expect(await project.landed()).toEqual([]);

  await project.pushOther({ "other.txt": "Meanwhile\n" });
  await project.cli(["approve", second.id]);
  expect(await project.once()).toMatchObject({ outcome: "landed" });
  expect(project.calls("implement")).toHaveLength(2);
  expect(await project.onMain("t-1.txt")).toBe("turn 2");
});

test("rework of a branch that waits adds a commit to that branch", async () => {
  const project = await newProject(stack, { worker: { land: "branch" } });
  await project.add();
  const { commit } = await project.once();
  await project.cli(["rework", "t-1", "Count to two."]);
  expect(await project.once()).toMatchObject({ outcome: "in_review", branch: "muster/t-1" });
  expect(await project.git("rev-parse", "muster/t-1~")).toBe(commit);
  expect(await project.git("show", "muster/t-1:t-1.txt")).toBe("turn 2");
  expect(project.calls("implement")[1].session).toBe(project.calls("implement")[0].gave);
});

async function stuckAtGate() {
  const project = await newProject(stack, { gates: { standards: { max_rounds: 1 } }, plan: { review: [MAJOR, PASS] } });
  await project.add();
  expect(await project.once()).toMatchObject({ outcome: "needs_person" });
  const rounds = async () => (await project.call("ReviewGateService/ListRounds", {})).rounds;
  return { project, rounds, digest: (await rounds())[0].verdict.digest };
}

test("a waiver lands the bytes that were stuck, with no other turn", async () => {
  const { project, digest } = await stuckAtGate();
  await project.call("ReviewGateService/WaiveFindings", { digest, findings: [1], reason: "It is right." });
  expect(await project.once()).toMatchObject({ outcome: "landed" });
  expect(project.calls("implement")).toHaveLength(1);
  expect(await project.onMain("t-1.txt")).toBe("turn 1");
});

test.each([
  ["granting more rounds", (digest) => ["ReviewGateService/GrantRounds", { digest, reason: "Once more." }]],
  ["a retry", () => ["FleetService/RetryJob", { id: "t-1" }]],
])("%s restarts the job, under the same change", async (_name, request) => {
  const { project, rounds, digest } = await stuckAtGate();
  await project.call(...request(digest));
  expect(await project.once()).toMatchObject({ outcome: "landed" });
  expect(project.calls("implement")[1].prompt).toContain("It is wrong.");
  expect((await rounds()).map(({ verdict }) => [verdict.change, verdict.round])).toEqual([
    ["t-1", 2],
    ["t-1", 1],
  ]);
});
