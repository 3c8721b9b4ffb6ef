import { randomUUID } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { jetstream, jetstreamManager } from "@nats-io/jetstream";
import { connect } from "@nats-io/transport-node";
import pg from "pg";
import { expect, onTestFinished, test } from "vitest";
import { packArchive } from "../../deploy/local/backup/archive.js";
import { takeSnapshots } from "../../deploy/local/backup/snapshot.js";
import { connectStores } from "../../deploy/local/backup/stores.js";
import { databaseVariable } from "../../deploy/local/configuration.js";
import { SERVICE_NAMES } from "../../deploy/local/services.js";
import { Teardown } from "../../deploy/local/teardown.js";
import { Event } from "../../libs/contracts/index.js";
import { EVENT_STREAM } from "../../libs/server/bus/subjects.js";
import { newCheckout } from "../review/checkout.js";
import { expectOneSentence, newHome, SHOP } from "../stack/homes.js";
import { runCli } from "../support/cli.js";
import { newFolder } from "../support/folder.js";
import { query } from "../support/query.js";
import { useServers } from "../support/servers.js";
import { type Stack, startStack, useStack } from "../support/stack.js";
import { scrape } from "./scrape.js";

const stack = useStack();
const servers = useServers();

async function allEvents({ call }: Pick<Stack, "call">) {
  const events = [];
  for (let page = { cursor: "", truncated: true }; page.truncated; events.push(...page.events)) {
    page = await call("EventService/ListEvents", { cursor: page.cursor, limit: 500 });
  }
  return events;
}

async function separateDatabases() {
  const env: Record<string, string> = {};
  for (const name of SERVICE_NAMES) env[databaseVariable(name)] = await servers.newDatabase();
  return env;
}

async function succeed(result: ReturnType<Stack["cli"]>) {
  const { code, stdout, stderr } = await result;
  expect(code, stderr + stdout).toBe(0);
  return JSON.parse(stdout);
}

test("a backup taken under load restores into an empty home, whole and in agreement with itself", async () => {
  const repository = await stack.newRepository();
  const { token } = await stack.newAccount(repository);
  const odd = "NUL \0, tab \t, line\r\n\\.\n\\N and 😀";
  const { issue } = await stack.call("TrackerService/CreateIssue", {
    ...repository,
    fields: { title: "Odd", notes: odd },
  });
  const checkout = await newCheckout(stack);
  const review = async (text: string, env = {}) => {
    await checkout.stage({ "src/a.ts": text });
    return (await checkout.review([], { env })).gates[0].trailer;
  };
  await checkout.commit("Landed before", await review("two\n"));
  const oldTrailer = await review("three\n");
  const acknowledged: string[] = [];
  let loading = true;
  const load = Array.from({ length: 8 }, async () => {
    while (loading) {
      const problem = `The cart forgets the item ${randomUUID()}`;
      await stack.call("CaptureService/CaptureIssue", { ...repository, problem });
      acknowledged.push(problem);
    }
  });
  await expect.poll(() => acknowledged.length).toBeGreaterThan(30);
  const { cursor } = await stack.call("EventService/ListEvents", { cursor: "now" });
  const before = [...acknowledged];
  const file = join(newFolder(), "muster.backup");
  await succeed(stack.cli(["backup", file, "--json"])).finally(() => {
    loading = false;
  });
  await Promise.all(load);
  expect(statSync(file).mode & 0o777).toBe(0o600);

  const home = newHome();
  const { epoch } = await succeed(home.cli(["restore", file, "--json"]));
  expect(home.running()).toEqual([]);
  await home.up();

  const { jsonl } = await home.call("TrackerService/ExportIssues", repository, { token });
  for (const problem of before) expect(jsonl).toContain(problem);
  expect((await home.call("TrackerService/GetIssue", { ...repository, id: issue.id })).issue.notes).toBe(odd);

  // Capture records a sentence after the tracker has filed it, so each one that it knows must be an issue.
  const events = await allEvents(home);
  const captured = events.filter(({ stream }) => stream.startsWith("capture."));
  expect(captured.length).toBeGreaterThanOrEqual(before.length);
  for (const event of captured) expect(jsonl).toContain(/the item [\w-]{36}/.exec(JSON.stringify(event))[0]);
  const original = new Map((await allEvents(stack)).map((event) => [event.id, event]));
  for (const event of captured) expect(event).toEqual(original.get(event.id));

  await expect(home.call("EventService/ListEvents", { cursor })).rejects.toThrow("from before a restore");
  const now = await home.call("EventService/ListEvents", { cursor: "now" });
  await home.call("CaptureService/CaptureIssue", { ...repository, problem: "Invoices lack the postcode" });
  const fresh = (await home.call("EventService/ListEvents", { cursor: now.cursor })).events;
  expect(new Set(fresh.map((event) => event.epoch))).toEqual(new Set([epoch]));
  expect(captured[0].epoch).not.toBe(epoch);
  const similar = () => home.call("CaptureService/FindSimilar", { ...repository, text: "Invoices lack postcode" });
  await expect.poll(async () => (await similar()).similar[0].title).toContain("postcode");

  // The verdict comes from the restored log and key, with no model, and new ones verify by the key of the first commit.
  const restored = { MUSTER_HOME: home.path };
  const asked = checkout.calls().length;
  expect([await review("three\n", restored), checkout.calls().length]).toEqual([oldTrailer, asked]);
  await checkout.commit("Reviewed before", oldTrailer);
  await checkout.commit("Reviewed after", await review("four\n", restored));
  const { commits } = await succeed(checkout.cli(["gate", "verify", "HEAD~3..HEAD", "--json"], { env: restored }));
  expect(commits.map(({ state }) => state)).toEqual(["passed", "passed", "passed"]);
  const total = (await allEvents(home)).length;

  expectOneSentence(await home.cli(["restore", file]), 1, /is in use/);
  await home.cli(["down"]);
  expectOneSentence(await home.cli(["restore", file]), 1, /has data, so nothing was restored/);
  const { services } = await succeed(home.cli(["backup", file, "--json"]));
  expect(services.reduce((sum, service) => sum + service.events, 0)).toBe(total);
  expect(home.running()).toEqual([]);
});

test("no consumer is ahead of its producer in a cut, even if its database is slow to take the snapshot", async () => {
  const repository = await stack.newRepository();
  const teardown = new Teardown();
  onTestFinished(() => teardown.run());
  const stores = await connectStores("backup", { env: { MUSTER_HOME: stack.home }, onProgress() {}, teardown });
  const [tracker, capture] = ["tracker-projection", "capture"].map(
    (name) => stores.find(({ service }) => service === name).client,
  );
  let write: Promise<unknown>;
  const query = capture.query.bind(capture);
  capture.query = async (text: string) => {
    if (text !== "select 1") return query(text);
    await tracker.query("select 1");
    // Unless the cut holds this write up, it is indexed before capture's snapshot and missing from the tracker's.
    let indexed = false;
    write = stack.call("TrackerService/CreateIssue", { ...repository, fields: { title: "Racing" } }).then(async () => {
      await stack.call("CaptureService/FindSimilar", { ...repository, text: "Racing" });
      indexed = true;
    });
    const heldUp = "select from pg_locks where not granted and relation = 'tracker_projection.streams'::regclass";
    await expect.poll(async () => indexed || (await tracker.query(heldUp)).rowCount > 0).toBe(true);
    return query(text);
  };
  await takeSnapshots(stores, () => {});
  await write;

  const heads = await tracker.query("select sum(head) from tracker_projection.streams");
  const reached = await query("select sum(position) from capture.followed_streams");
  expect(Number(reached.rows[0].sum)).toBeLessThanOrEqual(Number(heads.rows[0].sum));
  expect((await query("select from capture.indexed_issues where title = 'Racing'")).rowCount).toBe(0);
});

test("the cut waits for a write that is under way, and lets others through meanwhile", async () => {
  const repository = await stack.newRepository();
  const slow = new pg.Client(stack.databaseUrl("gateway"));
  await slow.connect();
  onTestFinished(() => slow.end());
  await slow.query("begin; update gateway.streams set head = head where false");
  const backup = succeed(stack.cli(["backup", join(newFolder(), "file"), "--json"]));
  const waiting = "select from pg_stat_activity where application_name = 'muster-backup' and query like 'rollback'";
  await expect.poll(() => query(stack.databaseUrl("gateway"), waiting)).toHaveLength(1);

  // The tracker's database is locked before the gateway's, and still this write gets through and into the backup.
  await stack.call("TrackerService/CreateIssue", { ...repository, fields: { title: "Late" } });
  await slow.query("commit");
  const [{ sum }] = await query(
    stack.databaseUrl("tracker-projection"),
    "select sum(head) from tracker_projection.streams",
  );
  expect((await backup).services).toContainEqual({ name: "tracker-projection", events: Number(sum) });
});

test("on servers of one's own, any table is restored, and NATS may still hold the events that were lost", async () => {
  const env = { ...(await separateDatabases()), MUSTER_NATS_URL: servers.natsUrl };
  const old = await startStack({ env });
  onTestFinished(() => old.stop());
  const later = `
    create table a_uses (key_id bigint, doubled bigint generated always as (key_id * 2) stored);
    create table keys (id bigint generated always as identity primary key, secret bytea, made timestamptz);
    alter table a_uses add foreign key (key_id) references keys;
    insert into keys (secret) values ('seed')`;
  await query(
    old.databaseUrl("capture"),
    `set search_path = capture; ${later};
     insert into service_migrations values ('999-keys', '2999-01-01T00:00:00.000Z');
     insert into migration_scripts values ('service_migrations', '999-keys', ${pg.escapeLiteral(later)});
     insert into keys (secret, made) values ('\\x00ff', '2030-01-02 03:04:05.678+00'); insert into a_uses values (2)`,
  );
  await old.call("AccessService/CreateRepository", SHOP);
  const create = (on: Stack, title: string) => on.call("TrackerService/CreateIssue", { ...SHOP, fields: { title } });
  await create(old, "Kept basket");
  const file = join(newFolder(), "muster.backup");
  await succeed(old.cli(["backup", file, "--json"], { env }));
  for (const title of ["Lost voucher", "Lost receipt"]) await create(old, title);
  await old.stop();

  const shared = { MUSTER_DATABASE_URL: await servers.newDatabase(), MUSTER_NATS_URL: servers.natsUrl };
  const unused = newHome(shared);
  const { epoch } = await succeed(unused.cli(["restore", file, "--json"]));
  expect(existsSync(unused.path)).toBe(false);
  const inNew = (text: string) => query(shared.MUSTER_DATABASE_URL, text);
  expect(await inNew("select * from capture.keys join capture.a_uses on id = key_id")).toEqual([
    { id: "2", key_id: "2", doubled: "4", secret: Buffer.of(0, 255), made: new Date("2030-01-02T03:04:05.678Z") },
  ]);
  expect(await inNew("insert into capture.keys default values returning id")).toEqual([{ id: "3" }]);
  await expect(inNew("insert into capture.a_uses values (9)")).rejects.toThrow("foreign key");
  await inNew("delete from capture.service_migrations where name = '999-keys'");

  const restored = await startStack({ env: shared });
  onTestFinished(() => restored.stop());
  await create(restored, "New coupon");
  const { username: user, password: pass, host } = new URL(servers.natsUrl);
  const nats = await connect({ servers: host, user, pass });
  onTestFinished(() => nats.close());
  const published = async () => {
    const { state } = await (await jetstreamManager(nats)).streams.info(EVENT_STREAM);
    const consumer = await jetstream(nats).consumers.get(EVENT_STREAM);
    const events = [];
    for await (const { data } of await consumer.fetch({ max_messages: state.messages }))
      events.push(Event.decode(data));
    return events.filter(({ type }) => type === "IssueCreated");
  };
  await expect.poll(async () => (await published()).at(-1).epoch).toBe(epoch);
  const [, lost, ...rest] = await published();
  expect(rest.at(-1).position).toBe(lost.position);
  expect(lost.epoch).not.toBe(epoch);

  const lag = async (name: string) => (await scrape(restored.local.http_url)).value(name);
  await expect.poll(() => lag("muster_outbox_lag_events")).toBe(0);
  await expect.poll(() => lag("muster_consumer_lag_events")).toBe(0);
  const similar = async (text: string) =>
    (await restored.call("CaptureService/FindSimilar", { ...SHOP, text })).similar;
  expect(await similar("New coupon")).toMatchObject([{ title: "New coupon" }]);
  expect(await similar("Lost voucher")).toEqual([]);
});

test("a file that is damaged, cut, foreign or too new is refused before anything changes", async () => {
  const home = newHome();
  const file = join(home.folder, "file");
  await succeed(stack.cli(["backup", file, "--json"]));
  const whole = readFileSync(file);
  const flipped = Buffer.from(whole);
  flipped[whole.length >> 1] ^= 1;
  const future = [];
  for await (const bytes of packArchive([[Buffer.from('{"version":"999.0.0","taken_at":"","services":[]}')]])) {
    future.push(bytes);
  }
  for (const [content, words] of [
    [flipped, /damaged or cut short/],
    [whole.subarray(0, -1), /damaged or cut short/],
    [whole.subarray(0, 20), /damaged or cut short/],
    ["", /not a Muster backup/],
    ["muster-backup 2\n", /from a newer Muster/],
    [Buffer.concat(future), /from a newer Muster \(999/],
  ] as const) {
    writeFileSync(file, content);
    expectOneSentence(await home.cli(["restore", file]), 1, words);
  }
  expectOneSentence(await home.cli(["restore", home.folder]), 1, /it is a folder/);
  expect(existsSync(home.path)).toBe(false);
});

test("a restore that fails in one database leaves the others empty", async () => {
  const [env, cwd] = [await separateDatabases(), newFolder()];
  await succeed(stack.cli(["backup", "file", "--json"], { cwd }));
  await query(env.MUSTER_GATEWAY_DATABASE_URL, "create schema gateway; create view gateway.accounts as select 1");
  expectOneSentence(
    await runCli(["restore", "file"], { env, cwd }),
    3,
    /gateway could not be loaded.*nothing was restored/,
  );
  expect(await query(env.MUSTER_CAPTURE_DATABASE_URL, "select from pg_namespace where nspname = 'capture'")).toEqual(
    [],
  );
});

test("a backup replaces no other file, and is never quietly incomplete", async () => {
  const home = newHome();
  writeFileSync(join(home.folder, "notes"), "mine");
  expectOneSentence(await stack.cli(["backup", "notes"], { cwd: home.folder }), 1, /not a Muster backup/);
  expectOneSentence(await stack.cli(["backup", "no/such"], { cwd: home.folder }), 1, /no such file or folder/);
  expectOneSentence(await home.cli(["backup", "file"]), 1, /holds no data to back up/);
  const env = { MUSTER_CAPTURE_DATABASE_URL: servers.databaseUrl };
  expectOneSentence(await stack.cli(["backup", "file"], { env, cwd: home.folder }), 1, /capture has not set up/);
  expect(readdirSync(home.folder)).toEqual(["notes"]);
});
