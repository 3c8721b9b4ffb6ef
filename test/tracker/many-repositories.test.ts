import { beforeAll, expect, test, vi } from "vitest";
import { EventStore } from "../../libs/server/event-store/event-store.js";
import { PublishedEvents } from "../../libs/server/event-store/published-events.js";
import { queriesDuring } from "../support/count-queries.js";
import { useStack } from "../support/stack.js";
import { expectRefusal, newTracker, type Tracker } from "./tracker.js";

const stack = useStack({ services: ["tracker-projection", "capture"] });
const REPOSITORIES = 40;
const trackers: Tracker[] = [];

beforeAll(async () => {
  trackers.push(...(await Promise.all(Array.from({ length: REPOSITORIES }, () => newTracker(stack)))));
  await Promise.all(trackers.map((tracker) => tracker.create("First")));
});

const listEvents = (request: object) => stack.call("EventService/ListEvents", request);

test("an idle server's polls read no row and no message for each repository", async () => {
  const realNow = Date.now;
  const [counts, reads] = [vi.spyOn(PublishedEvents.prototype, "count"), vi.spyOn(PublishedEvents.prototype, "last")];
  let skipped = 0;
  const clock = vi.spyOn(Date, "now").mockImplementation(() => realNow() + skipped);
  // The first rounds may still see the services catch up.
  const costOfRound = async () => {
    for (const spy of [counts, reads]) spy.mockClear();
    // The relays check JetStream every 20 seconds.
    skipped += 21_000;
    const queries = await queriesDuring(async (sent) => {
      await vi.waitUntil(() => sent().some((text) => text.includes("followed_streams")), 60_000);
      const since = sent().length;
      await vi.waitUntil(() => counts.mock.calls.length >= 3 && sent().length > since + 30, 60_000);
    });
    return Math.max(reads.mock.calls.length, ...queries.map(({ rows }) => rows));
  };
  await expect.poll(costOfRound, { timeout: 100_000 }).toBeLessThan(REPOSITORIES / 4);
  for (const spy of [counts, reads, clock]) spy.mockRestore();
});

test("a cursor over all repositories takes a few bytes for each, and resumes exactly", async () => {
  const seen: string[] = [];
  let page = { cursor: "", truncated: true, events: [] };
  while (page.truncated) {
    page = await listEvents({ cursor: page.cursor, limit: 13, services: ["tracker-projection"] });
    seen.push(...page.events.map(({ repository }) => repository));
  }
  expect(seen.sort()).toEqual(trackers.map(({ fullName }) => fullName).sort());

  const { cursor } = await listEvents({ cursor: "now" });
  expect(cursor.length).toBeLessThan(8 * REPOSITORIES);
  await trackers[7].create("Second");
  const { events } = await listEvents({ cursor });
  expect(events.map(({ repository, position }) => [repository, position])).toEqual([[trackers[7].fullName, "2"]]);
  await expectRefusal(listEvents({ cursor: cursor.slice(0, -9) }), "invalid_argument", "not one that Muster gave out");
});

test("an event does not make every waiting claim try again", async () => {
  const [tracker, WAITERS] = [trackers[0], 60];
  const commands = vi.spyOn(EventStore.prototype, "command");
  const claim = (_: unknown, index: number) =>
    tracker.call("ClaimWork", { wait: "100s", filter: { label: "wanted" } }, { actor: `agent-${index}` });
  const claims = Array.from({ length: WAITERS }, claim);
  await expect.poll(() => commands.mock.calls.length).toBeGreaterThanOrEqual(WAITERS);

  commands.mockClear();
  await tracker.create("For nobody");
  const id = await tracker.create("For one", { labels: ["wanted"], assignee: "agent-42" });
  expect((await claims[42]).issue.id).toBe(id);
  expect(commands.mock.calls.length).toBeLessThan(WAITERS / 2);
  commands.mockRestore();

  const issues = Array.from({ length: WAITERS - 1 }, () => ({ fields: { title: "For all" }, labels: ["wanted"] }));
  await tracker.call("CreateIssues", { issues });
  expect(new Set((await Promise.all(claims)).map(({ issue }) => issue.id)).size).toBe(WAITERS);
});
