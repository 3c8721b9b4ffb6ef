import { spawn } from "node:child_process";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { jetstream } from "@nats-io/jetstream";
import { connect } from "@nats-io/transport-node";
import { expect, onTestFinished, test } from "vitest";
import { isRunning, type Role, startStampOf } from "../../deploy/local/home/processes.js";
import { Event } from "../../libs/contracts/index.js";
import { sparePort } from "../support/ports.js";
import { expectOneSentence, newHome, SHOP } from "./homes.js";

type Home = ReturnType<typeof newHome>;

const create = async (home: Home, title: string): Promise<string> =>
  (await home.call("TrackerService/CreateIssue", { ...SHOP, fields: { title } })).issue.id;

/** Reads the tracker's events from the start, as a subscriber, up to the creation of the issue `lastId`. */
async function eventsUpTo(home: Home, lastId: string): Promise<Event[]> {
  const { nats_url, nats_user, nats_password } = home.local();
  const connection = await connect({ servers: nats_url, user: nats_user, pass: nats_password });
  onTestFinished(() => connection.close());
  const consumer = await jetstream(connection).consumers.get("MUSTER_EVENTS", {
    filter_subjects: "muster.events.tracker-projection.>",
  });
  const events: Event[] = [];
  for await (const message of await consumer.consume()) {
    const event = Event.decode(message.data);
    events.push(event);
    if (event.body?.$case === "issue_created" && event.body.value.issue_id === lastId) break;
  }
  return events;
}

test.each<Role[]>([["muster"], ["muster", "postgres", "nats"]])(
  "after kill -9 in the middle of writes, every acknowledged write and every event is there (%#)",
  async (...victims) => {
    // A fixed port, which an orphaned nats-server still holds at the next start.
    const home = newHome({ MUSTER_NATS_PORT: String(await sparePort()) });
    await home.up();
    await home.call("AccessService/CreateRepository", SHOP);
    const acknowledged = new Map<string, string>();
    const writers = Array.from({ length: 8 }, async (_, writer) => {
      for (let count = 0; ; count++) {
        const title = `Write ${count} of writer ${writer}`;
        acknowledged.set(await create(home, title), title);
      }
    });
    const cutOff = Promise.allSettled(writers);
    await expect.poll(() => acknowledged.size, { timeout: 60_000 }).toBeGreaterThan(150);
    const before = home.running();

    await home.kill(...victims);
    await cutOff;
    expectOneSentence(await home.cli(["status"]), 3, /not running/);
    await home.up();

    expect(before.filter(isRunning)).toEqual([]);
    for (const [id, title] of acknowledged) {
      expect((await home.call("TrackerService/GetIssue", { ...SHOP, id })).issue.title).toBe(title);
    }
    const events = await eventsUpTo(home, await create(home, "After the restart"));
    expect(events.map(({ position }) => position)).toEqual(events.map((_, index) => index + 1));
    const heardOf = events.flatMap(({ body }) => (body?.$case === "issue_created" ? [body.value.issue_id] : []));
    expect(heardOf).toEqual(expect.arrayContaining([...acknowledged.keys()]));
  },
);

test("a private server that dies is started again", async () => {
  const home = newHome();
  await home.up();
  await home.call("AccessService/CreateRepository", SHOP);
  const local = home.local();
  for (const role of ["nats", "postgres"] as const) {
    await home.kill(role);
    await expect.poll(() => create(home, `After ${role} died`), { timeout: 60_000, interval: 200 }).toBeTruthy();
  }
  expect(home.local()).toEqual(local);
  expect(home.running()).toHaveLength(3);
  const events = await eventsUpTo(home, await create(home, "Last"));
  expect(events.map(({ position }) => position)).toEqual(events.map((_, index) => index + 1));
});

test("down stops the servers of a killed stack", async () => {
  const home = newHome();
  await home.up();
  await home.kill("muster");
  const orphans = home.running();
  expect(orphans).toHaveLength(2);
  expect((await home.cli(["doctor"])).stdout).toMatch(/^warn +home .*muster down/m);

  expect((await home.cli(["down"])).stdout).toContain("left behind");

  expect(orphans.filter(isRunning)).toEqual([]);
  expect(home.hasLocalFile()).toBe(false);
});

test("a process that has been given a dead server's pid is left alone, and does not block a start", async () => {
  const home = newHome();
  await home.up();
  const records = home.running();
  const lockFile = join(home.path, "postgres/data/postmaster.pid");
  const lock = readFileSync(lockFile, "utf8");
  const { uid, gid } = statSync(lockFile);
  await home.cli(["down"]);
  // PostgreSQL only minds a process of its own user.
  const bystander = spawn("sleep", ["600"], { cwd: "/", ...(process.getuid?.() === 0 && { uid, gid }) });
  onTestFinished(() => void bystander.kill());
  const pid = bystander.pid as number;
  const birth = startStampOf(pid);
  for (const record of records) writeFileSync(join(home.path, "run", `${record.kind}.${pid}.${record.startStamp}`), "");
  writeFileSync(lockFile, lock.replace(/^\d+/, String(pid)));

  await home.up();
  await home.cli(["down"]);

  expect(birth).toBeDefined();
  expect(startStampOf(pid)).toBe(birth);
});
