import { expect, test } from "vitest";
import { useServers } from "../../../test/support/servers.js";
import { runService } from "../../../test/support/services.js";
import { Follower } from "./follower.js";
import { openEventStore } from "./open-event-store.js";
import type { View } from "./views.js";

interface Tables {
  heard: { stream_id: string; position: number; slug: string };
}

const servers = useServers();
const views = { open: () => ({ apply: async () => {} }), clear: async () => {} };

/** A source that appends what it is told to, and a way to start followers of it that write down what they hear. */
async function setUp() {
  const databaseUrl = await servers.newDatabase();
  const source = await runService(servers, databaseUrl, {
    name: "source",
    start: (context) => openEventStore<unknown, View>(context, { migrations: {}, views }),
  });
  const append = (id: string, ...slugs: string[]) =>
    source.handle.systemCommand({ id, full_name: "" }, ({ append }) =>
      append(...slugs.map((slug) => ({ $case: "memory_forgotten", value: { slug } }) as const)),
    );
  const unhandled = new Set<string>();
  const follow = async () => {
    const { handle, health, stop } = await runService(servers, databaseUrl, {
      name: "listener",
      async start(context) {
        const migrations = { "001": "create table heard (stream_id text, position integer, slug text)" };
        const { db } = await openEventStore<Tables, View>(context, { migrations, views });
        const follower = new Follower(context, db, {
          name: "notes",
          service: "source",
          async handle(trx, stream_id, events) {
            for (const { position, body } of events) {
              const slug = body?.$case === "memory_forgotten" ? body.value.slug : "";
              await trx.insertInto("heard").values({ stream_id, position, slug }).execute();
              if (unhandled.has(slug)) throw new Error("this event cannot be handled");
            }
          },
          clear: async (trx, id) => void (await trx.deleteFrom("heard").where("stream_id", "=", id).execute()),
        });
        follower.start();
        return { db, follower };
      },
    });
    const heard = async (id: string) => {
      const rows = handle.db.selectFrom("heard").select("slug").where("stream_id", "=", id).orderBy("position");
      return (await rows.execute()).map(({ slug }) => slug);
    };
    return { ...handle, heard, stop, problems: async () => (await health.check()).problems };
  };
  return { append, follow, unhandled };
}

test("an event that cannot be handled stops only its stream, visibly, until it can", async () => {
  const { append, follow, unhandled } = await setUp();
  const { heard, problems } = await follow();
  await append("sick", "first");
  await expect.poll(() => heard("sick")).toEqual(["first"]);

  unhandled.add("odd");
  await append("sick", "odd", "last");
  await expect.poll(problems).toEqual([expect.stringContaining("stuck on the stream source.sick")]);
  await append("well", "other");
  await expect.poll(() => heard("well")).toEqual(["other"]);
  expect(await heard("sick")).toEqual(["first"]);

  // No message tells the follower of this, so only its polling can find out.
  unhandled.clear();
  await expect.poll(() => heard("sick")).toEqual(["first", "odd", "last"]);
  await expect.poll(problems).toEqual([]);
});

test("what happened while a follower was away is made up, page by page", async () => {
  const { append, follow } = await setUp();
  const before = await follow();
  await append("a", "seen");
  await expect.poll(() => before.heard("a")).toEqual(["seen"]);
  await before.stop();

  const missed = Array.from({ length: 1100 }, (_, index) => `missed-${index}`);
  await append("a", ...missed);
  const after = await follow();
  await expect.poll(() => after.heard("a")).toEqual(["seen", ...missed]);
});

test("an event that is too large for a message arrives whole", async () => {
  const { append, follow } = await setUp();
  const { heard } = await follow();
  await append("a", "x".repeat(3_000_000));
  await expect.poll(async () => (await heard("a")).map(({ length }) => length)).toEqual([3_000_000]);
});

test("replicas handle each event once, and a rebuild handles all again", async () => {
  const { append, follow } = await setUp();
  const [one, two] = [await follow(), await follow()];
  const slugs = Array.from({ length: 20 }, (_, index) => `event-${index}`);
  for (const slug of slugs) {
    await append("a", slug);
    await Promise.all([one.follower.catchUp("a"), two.follower.catchUp("a")]);
  }
  expect(await one.heard("a")).toEqual(slugs);

  await one.db.updateTable("heard").set({ slug: "damaged" }).execute();
  await two.follower.rebuild();
  expect(await one.heard("a")).toEqual(slugs);
});
