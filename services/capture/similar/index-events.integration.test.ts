import fc from "fast-check";
import type { Kysely } from "kysely";
import { afterAll, beforeAll, expect, test } from "vitest";
import { Event } from "../../../libs/contracts/index.js";
import { createLogger } from "../../../libs/server/runtime/logger.js";
import { openDatabase } from "../../../libs/server/sql/database.js";
import { migrate } from "../../../libs/server/sql/migrate.js";
import { useServers } from "../../../test/support/servers.js";
import { type CaptureTables, captureMigrations } from "../tables.js";
import { clearIndex, indexEvents } from "./index-events.js";
import { numberOf } from "./postings.js";
import { DAY_MS } from "./scoring.js";
import { searchIndex } from "./search-index.js";
import { readPostings } from "./segments.js";
import { termsOf } from "./terms.js";

const servers = useServers();
let db: Kysely<CaptureTables>;
beforeAll(async () => {
  db = openDatabase({ url: servers.databaseUrl, schema: "capture", logger: createLogger("error") });
  await migrate(db, { schema: "capture", ledger: "migrations", migrations: captureMigrations });
});
afterAll(() => db.destroy());

type Line = { id: number; title?: string; description?: string; day?: number; deleted?: boolean };

async function index(repository: string, lines: Line[], batch: number) {
  const events = lines.map(({ id, title, description, day = 0, deleted }) => {
    const imported_fields = { created_at: new Date(day * DAY_MS).toISOString(), deleted };
    const value = { issue_id: `t-${id}`, fields: { title, description }, imported_fields };
    return Event.fromPartial({ time: new Date("2026-01-01"), body: { $case: "issue_imported", value } });
  });
  while (events.length > 0)
    await db.transaction().execute((trx) => indexEvents(trx, repository, events.splice(0, batch)));
}

test("after any edits, in any batches, the postings are those of the live issues", async () => {
  const words = Array.from({ length: 150 }, (_, number) => `w${number}`);
  const text = (maxLength: number) =>
    fc.array(fc.constantFrom(...words), { maxLength, size: "max" }).map((some) => some.join(" "));
  const line = fc.record(
    { id: fc.nat(25), title: text(5), description: text(120), day: fc.nat(2), deleted: fc.boolean() },
    { requiredKeys: ["id"] },
  );
  const history = fc.array(line, { minLength: 40, maxLength: 120, size: "max" });
  const property = fc.asyncProperty(history, fc.integer({ min: 1, max: 9 }), async (lines, batch) => {
    for (const repository of ["stepwise", "at-once"])
      await db.transaction().execute((trx) => clearIndex(trx, repository));
    await index("stepwise", lines, batch);
    await index("at-once", lines, lines.length);

    const issues = new Map<number, Line>();
    for (const next of lines) issues.set(next.id, { ...issues.get(next.id), ...next });
    const terms = termsOf(words.join(" "));
    const found = await readPostings(db, "stepwise", terms, 1000);
    for (const [at, word] of words.entries()) {
      const expected = [...issues.values()].flatMap(({ title, description, deleted }, place) =>
        !deleted && `${title} ${description}`.split(" ").includes(word) ? [place + 1] : [],
      );
      const { issueCount = 0, postings = [] } = found.get(terms[at] ?? 0) ?? {};
      expect([issueCount, postings.map(numberOf).sort((a, b) => a - b)]).toEqual([expected.length, expected]);
    }
    expect(await searchIndex(db, "stepwise", "w1 w2 w149", 10)).toEqual(
      await searchIndex(db, "at-once", "w1 w2 w149", 10),
    );
  });
  await fc.assert(property, { seed: 3, numRuns: 12 });
});

test("a large repository takes few rows, and its oldest issue is found although all its words are common", async () => {
  const filler = Array.from({ length: 40 }, (_, number) => `filler${number}`).join(" ");
  const lines = Array.from({ length: 8000 }, (_, id) => ({
    id,
    title: id === 0 ? "red green blue" : `${["red", "green", "blue"][id % 3]} thing`,
    description: `unique${id} ${filler}`,
    day: id / 1000,
  }));
  await index("large", lines, 500);

  const pages = await db.selectFrom("posting_pages").select("segment").where("repository_id", "=", "large").execute();
  expect(pages.length).toBeLessThan(lines.length / 10);
  expect(new Set(pages.map(({ segment }) => segment)).size).toBeLessThanOrEqual(5);

  const [common] = (await readPostings(db, "large", termsOf("filler7"), 300)).values();
  expect(common?.issueCount).toBe(8000);
  expect(common?.postings.map(numberOf)).toEqual(Array.from({ length: 300 }, (_, back) => 8000 - back));

  for (let id = 0; id < 8000; id += 97)
    expect(await searchIndex(db, "large", `unique${id}`, 5)).toMatchObject([{ id: `t-${id}` }]);
  expect((await searchIndex(db, "large", "red green blue", 5))[0]?.id).toBe("t-0");
  expect(await searchIndex(db, "large", "filler7 printer", 5)).toEqual([]);
});
