import { mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { newFolder } from "../support/folder.js";
import { useStack } from "../support/stack.js";
import { newSession } from "./session.js";

const stack = useStack();

test("a lease is remembered across a checkout until the issue is closed", async () => {
  const { text, run, seed } = await newSession(stack);
  await seed("Work", {}, { description: "Do it" });
  const root = newFolder({ ".git": "" });
  const inside = { cwd: join(root, "src") };
  mkdirSync(inside.cwd);
  expect(await text(["claim"], { cwd: root })).toMatch(
    /^Claimed t-1: Work\nLease \S+ lasts until .*\n\nDescription\n {2}Do it/,
  );
  expect(await text(["heartbeat", "t-1", "--ttl", "0"], inside)).toBe("The claim on t-1 never expires.\n");
  await text(["comment", "t-1", "Half-way"], inside);
  await text(["update", "t-1", "--append-notes", "Nearly there"], inside);
  expect(await text(["close", "t-1"], inside)).toBe("Closed t-1: Work\n");
  expect(await run(["heartbeat", "t-1"], inside)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("No lease"),
  });
  expect(await text(["claim"])).toContain("Nothing is ready to claim.");
});

test("nobody else gets the lease: not a second claim, nor another actor, folder or account", async () => {
  const { json, refused, seed, repository } = await newSession(stack);
  await seed("Work");
  const { lease } = await json(["claim", "t-1"]);
  const { token } = await stack.newAccount(repository);
  expect((await refused(["claim", "t-1"])).reason).toBe("issue_claimed");
  const elsewhere = { cwd: newFolder() };
  for (const other of [{ env: { MUSTER_ACTOR: "second" } }, elsewhere, { env: { MUSTER_TOKEN: token } }]) {
    expect((await refused(["close", "t-1"], other)).reason).toBe("issue_claimed");
  }
  expect((await json(["release", "t-1", "--lease", lease.id], elsewhere)).issue.ready).toBe(true);
});

test("a lost lease is reported once, and then forgotten", async () => {
  const { json, refused, seed, call } = await newSession(stack);
  await seed("Work");
  await json(["claim", "t-1", "--ttl", "1s"]);
  await expect.poll(async () => (await call("ReadyWork")).total).toBe(1);
  expect((await refused(["comment", "t-1", "Late"])).reason).toBe("lease_lost");
  expect((await json(["comment", "t-1", "Late"])).comment.text).toBe("Late");
});

test.each([["release"], ["release", "--force"], ["update", "--status", "in_review"], ["delete"]])(
  "%s %s ends the claim, and its lease is forgotten",
  async (command, ...flags) => {
    const { json, seed } = await newSession(stack);
    await seed("Work");
    const home = newFolder();
    const options = { env: { MUSTER_HOME: home, MUSTER_URL: stack.local.http_url, MUSTER_TOKEN: stack.local.token } };
    await json(["claim", "t-1"], options);
    expect(readdirSync(join(home, "leases"))).toHaveLength(1);
    await json([command, "t-1", ...flags], options);
    expect(readdirSync(join(home, "leases"))).toEqual([]);
  },
);

test("many processes in one folder each keep their lease", async () => {
  const { json, seed } = await newSession(stack);
  const agents = Array.from({ length: 8 }, (_, index) => `Work ${index}`);
  for (const title of agents) await seed(title);
  const work = async () => (await json(["close", (await json(["claim"])).issue.id])).issue.title;
  expect((await Promise.all(agents.map(work))).sort()).toEqual(agents);
});

test("claim --wait takes matching work when it comes", async () => {
  const { json, seed } = await newSession(stack);
  await seed("Other work");
  const waiting = json(["claim", "--label", "mine", "--wait", "60s"]);
  expect(await json(["claim", "--label", "mine"])).toEqual({ issue: null, lease: null });
  await seed("My work", { labels: ["mine"] });
  expect((await waiting).issue.title).toBe("My work");
});

test("an empty id claims nothing", async () => {
  const { run, seed, call } = await newSession(stack);
  await seed("Work");
  expect((await run(["claim", ""])).code).toBe(2);
  expect((await call("ReadyWork")).total).toBe(1);
});
