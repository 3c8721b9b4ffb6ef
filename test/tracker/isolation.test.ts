import { setTimeout as delay } from "node:timers/promises";
import pg from "pg";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { MAX_LOCK_WAIT_MS } from "../../libs/server/event-store/locks.js";
import { MAX_LONG_WRITES } from "../../libs/server/event-store/long-writes.js";
import { queriesDuring } from "../support/count-queries.js";
import { query } from "../support/query.js";
import { useStack } from "../support/stack.js";
import { fleetIn } from "./fleet.js";
import { letPass, TTL } from "./skip-ahead.js";
import { expectRefusal, newTracker, type Tracker } from "./tracker.js";

const stack = useStack({ services: ["tracker-projection"] });
const database = () => stack.databaseUrl("tracker-projection");
const PAUSE = { title: "Pause" };

beforeAll(async () => {
  await query(
    database(),
    `create function pause() returns trigger language plpgsql as $$ begin perform pg_advisory_xact_lock_shared(1); return new; end $$;
     create trigger pause before insert on tracker_projection.issues for each row when (new.title = 'Pause') execute function pause()`,
  );
});

/** Until `resume`, a write of an issue with the title "Pause" stops in the middle of its transaction. */
async function pauseWrites() {
  const client = new pg.Client(database());
  await client.connect();
  onTestFinished(() => client.end());
  await client.query("select pg_advisory_lock(1)");
  const paused = async () =>
    (await client.query("select from pg_locks where locktype = 'advisory' and objid = 1 and not granted")).rowCount;
  return {
    reached: (writes = 1) => expect.poll(paused).toBe(writes),
    resume: () => client.query("select pg_advisory_unlock(1)"),
  };
}

async function withIssues(count: number): Promise<Tracker> {
  const tracker = await newTracker(stack);
  await tracker.call("CreateIssues", { issues: Array.from({ length: count }, () => ({ fields: { title: "Work" } })) });
  return tracker;
}

const link = (tracker: Tracker, from: string, to: string) => tracker.call("AddEdge", { from, to });

// This test comes first, because the rebuild would stop at the other tests' issues too.
test("leases outlast a plan and a rebuild that lock their repository until they are overdue", async () => {
  const [planned, rebuilt] = [await withIssues(2), await withIssues(2)];
  await rebuilt.create(PAUSE.title);
  let expiry = "";
  for (const tracker of [planned, rebuilt]) {
    await tracker.call("ClaimWork", { ttl: TTL });
    expiry = (await fleetIn(stack, tracker.repository).start({ ttl: TTL })).lease.expires_at;
  }
  const writes = await pauseWrites();
  const done = [stack.call("AdminService/Rebuild")];
  await writes.reached();
  done.push(planned.call("CreateIssues", { issues: [{ fields: PAUSE }] }));
  await writes.reached(2);
  await letPass(expiry);
  await writes.resume();

  for (const tracker of [planned, rebuilt]) {
    const leaseEvents = async () => {
      const { events } = await stack.call("EventService/ListEvents", tracker.repository);
      return events.map(({ type }) => type).filter((type) => /^Lease|RunFinished/.test(type));
    };
    await expect.poll(async () => (await leaseEvents()).length).toBeGreaterThanOrEqual(2);
    expect((await leaseEvents()).slice(0, 2)).toEqual(["LeaseRenewed", "LeaseRenewed"]);
  }
  await Promise.all(done);
});

test("a long plan holds up neither the repositories that it points at, nor edges between others", async () => {
  const [a, b, c] = [await withIssues(1), await withIssues(4), await withIssues(2)];
  const writes = await pauseWrites();
  const plan = a.call("CreateIssues", {
    issues: [{ fields: PAUSE, parent: "t-1", depends_on: [`${b.fullName}#t-4`] }],
  });
  await writes.reached();

  await link(b, "t-1", "t-2");
  await link(c, "t-1", `${b.fullName}#t-1`);
  await link(b, "t-3", `${c.fullName}#t-1`);
  await expectRefusal(link(b, "t-2", "t-3"), "dependency_cycle", c.fullName);
  await b.call("CloseIssue", { id: "t-4" });

  await writes.resume();
  await plan;
  expect(await a.ready()).toContain("t-2");
});

test("an edge gets into a repository whose lock slow writes keep passing on to each other", async () => {
  const [a, b] = [await withIssues(1), await withIssues(1)];
  let isDone = false;
  const keepLocking = async () => {
    const lock = `select from tracker_projection.streams where repository = '${a.fullName}' for no key update`;
    while (!isDone) await query(database(), `${lock}; select pg_sleep(0.25)`);
  };
  const writers = Promise.all([keepLocking(), keepLocking(), keepLocking()]);
  const waiting = "select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'";
  await expect.poll(async () => (await query(database(), waiting)).length).toBe(2);

  await link(b, "t-1", `${a.fullName}#t-1`).finally(() => {
    isDone = true;
    return writers;
  });
  expect(await b.ready()).toEqual([]);
});

test("an edge that has waited long for its turn waits long for the lock at its first try", async () => {
  const [a, b] = [await withIssues(1), await withIssues(1)];
  const writes = await pauseWrites();
  const slow = a.create(PAUSE.title);
  await writes.reached();
  const statements = await queriesDuring(async (sent) => {
    const edge = link(b, "t-1", `${a.fullName}#t-1`);
    await expect.poll(() => sent().join()).toContain('"repository" as "full_name" from "streams" where id = any');
    await delay(MAX_LOCK_WAIT_MS);
    await writes.resume();
    await Promise.all([slow, edge]);
  });
  const firstTry = statements.find(({ text }) => text.includes("set_config('lock_timeout'"));
  expect(firstTry.values).toEqual([String(MAX_LOCK_WAIT_MS)]);
});

test("edges into a locked repository wait for it, and hold up no other write", async () => {
  const a = await withIssues(1);
  const others = await Promise.all(Array.from({ length: 12 }, () => withIssues(1)));
  const writes = await pauseWrites();
  const imported = a.import([{ id: "t-2", ...PAUSE }]);
  await writes.reached();

  const target = `${a.fullName}#t-1`;
  const edges = others.map((other) => link(other, "t-1", target));
  const plan = others[0].call("CreateIssues", { issues: [{ fields: { title: "Late" }, depends_on: [target] }] });
  for (const other of others) await other.call("AddComment", { id: "t-1", text: "Not held up" });

  await writes.resume();
  await Promise.all([imported, plan, ...edges]);
  for (const other of others) expect(await other.ready()).toEqual([]);
});

test("long imports in a dozen repositories leave connections for the others", async () => {
  const importing = await Promise.all(Array.from({ length: 12 }, () => newTracker(stack)));
  const writes = await pauseWrites();
  const imports = importing.map((one) => one.import([{ id: "t-1", ...PAUSE, description: "long ".repeat(60_000) }]));
  await writes.reached(MAX_LONG_WRITES);
  expect(await (await withIssues(1)).ready()).toEqual(["t-1"]);
  await writes.resume();
  await Promise.all(imports);
});

test("two edges inside two repositories cannot close a cycle through both at the same moment", async () => {
  const [a, b] = [await withIssues(20), await withIssues(20)];
  const pairs = Array.from({ length: 10 }, (_, index) => [`t-${2 * index + 1}`, `t-${2 * index + 2}`]);
  for (const [first, second] of pairs) {
    await link(a, second, `${b.fullName}#${first}`);
    await link(b, second, `${a.fullName}#${first}`);
    const results = await Promise.allSettled([
      link(a, first, second),
      b.call("UpdateIssues", { ids: [first], parent: second }),
    ]);
    const outcomes = results.map((result) => (result.status === "fulfilled" ? "added" : result.reason.reason));
    expect(outcomes.sort()).toEqual(["added", "dependency_cycle"]);
  }
});

test("a plan's edges and a long cycle check take few queries", async () => {
  // The queries that update the earlier tests' mirrors would be counted too.
  await expect.poll(() => query(database(), "select from tracker_projection.stale_mirrors")).toEqual([]);
  const tracker = await withIssues(1);
  const issues = Array.from({ length: 400 }, (_, index) => ({
    key: `step${index}`,
    fields: { title: "Step" },
    parent: "t-1",
    depends_on: index > 0 ? [`step${index - 1}`] : [],
  }));
  // A long transaction writes every few hundred events, and does not wait for those statements.
  const isRead = (text: string) => !text.startsWith("with write_0");
  const graphQueries = async (work: () => Promise<unknown>) =>
    (await queriesDuring(work)).filter(({ text }) => isRead(text) && /\b(edges|far_key)\b/.test(text)).length;
  expect(await graphQueries(() => tracker.call("CreateIssues", { issues }))).toBeLessThan(10);
  expect(await graphQueries(() => expectRefusal(link(tracker, "t-2", "t-401"), "dependency_cycle"))).toBeLessThan(60);
});
