import { expect, onTestFinished, test } from "vitest";
import { createLogger } from "../../libs/server/runtime/logger.js";
import { openDatabase } from "../../libs/server/sql/database.js";
import type { TrackerTables } from "../../services/tracker-projection/store/tables.js";
import { TrackerState } from "../../services/tracker-projection/store/tracker-state.js";
import { seededRandom, sentence, word } from "../bench/tracker-data.js";
import { query } from "../support/query.js";
import { useStack } from "../support/stack.js";
import { fleetIn } from "./fleet.js";
import { newTracker } from "./tracker.js";

const stack = useStack({ services: ["tracker-projection"] });

/** The bytes that `work` adds to the tables of old versions, before compression. */
async function pastBytesOf(work: () => Promise<void>): Promise<number> {
  const sums = ["issues_past", "issue_texts_past", "issue_words_past", "runs_past", "past_expiries"].map(
    (table) => `(select coalesce(sum(octet_length(old::text)), 0) from tracker_projection.${table} old)`,
  );
  const size = async () =>
    Number((await query(stack.databaseUrl("tracker-projection"), `select ${sums.join(" + ")} as size`))[0].size);
  const before = await size();
  await work();
  return (await size()) - before;
}

/** Remembers what `read` answers now. `check` reads each of those refs again, before and after a rebuild. */
function answersOverTime(read: (ref: string) => Promise<unknown>, head: () => Promise<string>) {
  const answers = new Map<string, unknown>();
  return {
    async remember() {
      const ref = await head();
      answers.set(ref, await read(ref));
    },
    async check() {
      for (const [ref, answer] of answers) expect(await read(ref), `at ${ref}`).toEqual(answer);
      await stack.call("AdminService/Rebuild");
      for (const [ref, answer] of answers) expect(await read(ref), `rebuilt, at ${ref}`).toEqual(answer);
    },
  };
}

test("notes beside a long description do not copy it, and every old ref reads and searches as it did", async () => {
  const tracker = await newTracker(stack);
  const random = seededRandom(1);
  const id = await tracker.create("Long", { description: sentence(random, 4_000), design: sentence(random, 100) });
  await tracker.create("Rival", { description: `${sentence(random, 4_000)} note1 note1 note2` });
  const search = (q: string, ref: string) => tracker.call("SearchIssues", { q, ref });
  const history = answersOverTime(
    async (ref) => [
      (await tracker.call("GetIssue", { id, ref })).issue,
      ...(await Promise.all(["note1", "note2", `${word(0)} note0`].map((q) => search(q, ref)))),
    ],
    tracker.head,
  );

  const bytes = await pastBytesOf(async () => {
    for (let step = 0; step < 6; step++) {
      await tracker.update(id, { notes: `note${step % 3} `.repeat(1 + (step % 2)) });
      await history.remember();
    }
  });
  expect(bytes / 6).toBeLessThan(1_500);

  await tracker.update(id, { description: sentence(seededRandom(2), 300) });
  await history.remember();
  await tracker.update(id, { notes: "note1" });
  await history.check();
});

test("a heartbeat copies no row, and every old ref shows the expiry of its time", async () => {
  const tracker = await newTracker(stack);
  const fleet = fleetIn(stack, tracker.repository);
  const id = await tracker.create("Work");
  const work = await fleet.start();
  const url = stack.databaseUrl("tracker-projection");
  const db = openDatabase<TrackerTables>({ url, schema: "tracker_projection", logger: createLogger("silent") });
  onTestFinished(() => db.destroy());
  const repositoryId = (await stack.call("EventService/ListEvents", tracker.repository)).events[0].stream.split(".")[1];
  const history = answersOverTime(async (ref) => {
    const { claim } = await tracker.call("GetIssue", { id, ref });
    // No call reads a run at an old ref, so the store is asked.
    const run = await db.transaction().execute((trx) => {
      const state = new TrackerState(trx, repositoryId, Number(ref));
      return state.runs.require(state.key(work.run.id));
    });
    expect(run.run.expires_at).toBe(claim.expires_at);
    return claim;
  }, tracker.head);
  const beat = async (ttl: string) => {
    await tracker.call("RenewLease", { id, lease: work.lease.id, ttl });
    await history.remember();
  };

  await history.remember();
  const bytes = await pastBytesOf(async () => {
    for (const ttl of ["2h", "0", "3h"]) await beat(ttl);
  });
  expect(bytes / 3).toBeLessThan(300);

  await tracker.update(id, { title: "Renamed" }, { lease: work.lease.id });
  await history.remember();
  await beat("4h");
  await work.finish("released");
  await history.check();
});
