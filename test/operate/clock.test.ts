import { expect, test, vi } from "vitest";
import { useStack } from "../support/stack.js";
import { fleetIn } from "../tracker/fleet.js";
import { expectRefusal, newTracker } from "../tracker/tracker.js";

const stack = useStack({ services: ["tracker-projection"] });
const YEAR_MS = 365 * 86_400_000;
const PATIENT = { timeout: 60_000 };

/** The services run in this process, so this changes their clock. PostgreSQL's stays right. */
function withClockOff<Result>(offsetMs: number, step: () => Promise<Result>): Promise<Result> {
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + offsetMs, shouldAdvanceTime: true });
  return step().finally(() => vi.useRealTimers());
}

const problems = async () =>
  (await stack.call("AdminService/GetStatus")).services.flatMap((one) => one.problems).join();
const msUntil = (time: string) => Date.parse(time) - Date.now();

test("after writes by a clock that was a year ahead, leases, tokens and times follow the right clock", async () => {
  const [tracker, idle] = [await newTracker(stack), await newTracker(stack)];
  const fleet = fleetIn(stack, tracker.repository);
  const first = await tracker.create("Before");
  const before = { ref: await tracker.head(), time: new Date().toISOString() };
  const ahead = await withClockOff(YEAR_MS, async () => {
    await idle.create("The only write");
    const work = await fleet.start({ ttl: "1s", takes: ["issue"] });
    const id = await tracker.create("Ahead");
    await tracker.call("ClaimWork", { id, ttl: "1s" });
    return { id, work, ...(await stack.call("AccessService/CreateToken", { ttl: "2s" })) };
  });

  const id = await tracker.create("After");
  expect(msUntil((await tracker.issue(id)).created_at)).toBeLessThanOrEqual(1);
  expect(msUntil((await tracker.call("ClaimWork", { id, ttl: "2s" })).lease.expires_at)).toBeLessThanOrEqual(2_000);
  const { info } = await stack.call("AccessService/CreateToken", { ttl: "2s" });
  expect(msUntil(info.expires_at)).toBeLessThanOrEqual(2_000);
  await expectRefusal(stack.call("AccessService/GetCaller", {}, { token: ahead.token }), "unauthenticated", "future");
  const after = new Date().toISOString();

  await expect.poll(async () => (await tracker.ready()).sort(), PATIENT).toEqual([first, ahead.id, id]);
  await expect.poll(() => fleet.outcomes(), PATIENT).toEqual(["expired"]);
  await expect.poll(problems, PATIENT).toMatch(/The clock went back from 20\d\d-/);
  const totalAt = async (where, ref: string) => (await where.call("ListIssues", { ref })).total;
  await expect.poll(() => totalAt(idle, new Date().toISOString()), PATIENT).toBe(1);
  expect((await tracker.call("ListIssues", { ref: before.time })).ref).toBe(before.ref);
  expect(await totalAt(tracker, after)).toBe(3);
  expect(await totalAt(tracker, "2000-01-01")).toBe(0);

  const issues = await tracker.exportText();
  await stack.call("AdminService/Rebuild");
  expect(await tracker.exportText()).toBe(issues);
});

test("a replica whose clock is behind is reported, and does not set a stream's time back", async () => {
  const tracker = await newTracker(stack);
  const { created_at } = await tracker.issue(await tracker.create("Before"));
  await withClockOff(-YEAR_MS, async () => {
    const later = await tracker.issue(await tracker.create("Behind"));
    expect(Date.parse(later.created_at)).toBeGreaterThanOrEqual(Date.parse(created_at));
    await expect.poll(problems, PATIENT).toContain("over a minute behind PostgreSQL's");
  });
});
