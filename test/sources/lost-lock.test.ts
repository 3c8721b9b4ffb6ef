import { expect, test } from "vitest";
import { endLockHolder } from "../support/end-lock-holder.js";
import { query } from "../support/query.js";
import { useStack } from "../support/stack.js";
import { newSourceFolder, startMirror, todo } from "./mirror.js";

const stack = useStack({ services: ["tracker-projection"] });
const database = () => stack.databaseUrl("tracker-projection");
const WAITING_FOR_SOURCES = `select from pg_locks where relation = 'sources.sources'::regclass and not granted
  and database = (select oid from pg_database where datname = current_database())`;

test("a sync that has lost its lock records nothing, since another replica may be syncing too", async () => {
  const folder = newSourceFolder({ "tasks/a.md": todo() });
  const mirror = await startMirror(stack, { s: { kind: "markdown", path: folder.path } });
  const before = await mirror.heads();
  folder.write("tasks/b.md", todo());

  await mirror.database.query("begin; lock table sources.sources in exclusive mode");
  const sync = mirror.sync().catch((refusal) => refusal);
  await expect.poll(() => query(database(), WAITING_FOR_SOURCES)).not.toEqual([]);
  expect(await endLockHolder(database(), "sources:source s")).toBe(1);
  await mirror.database.query("commit");

  expect(await sync).toMatchObject({ reason: "unavailable" });
  expect(await mirror.heads()).toEqual(before);
  await mirror.sync();
  expect(await mirror.ids()).toHaveLength(2);
});
