import { expect, test } from "vitest";
import { query } from "../support/query.js";
import { useStack } from "../support/stack.js";
import { newSourceFolder, startMirror, todo } from "./mirror.js";

const stack = useStack({ services: ["tracker-projection"] });
const run = (text: string) => query(stack.databaseUrl("tracker-projection"), text);
const locks = (where: string) =>
  `from pg_locks where database = (select oid from pg_database where datname = current_database()) and ${where}`;

test("a sync that has lost its lock records nothing, since another replica may be syncing too", async () => {
  const folder = newSourceFolder({ "tasks/a.md": todo() });
  const mirror = await startMirror(stack, { s: { kind: "markdown", path: folder.path } });
  const before = await mirror.heads();
  folder.write("tasks/b.md", todo());

  await mirror.database.query("begin; lock table sources.sources in exclusive mode");
  const sync = mirror.sync().catch((refusal) => refusal);
  await expect
    .poll(() => run(`select ${locks("relation = 'sources.sources'::regclass and not granted")}`))
    .not.toEqual([]);
  const key = "hashtextextended('sources:source s', 0) & 4294967295";
  const holder = locks(`locktype = 'advisory' and objid::bigint = ${key}`);
  expect(await run(`select pg_terminate_backend(pid, 10000) ${holder}`)).toHaveLength(1);
  await mirror.database.query("commit");

  expect(await sync).toMatchObject({ reason: "unavailable" });
  expect(await mirror.heads()).toEqual(before);
  await mirror.sync();
  expect(await mirror.ids()).toHaveLength(2);
});
