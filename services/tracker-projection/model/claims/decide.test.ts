import { expect, test } from "vitest";
import type { EventBody } from "../../../../libs/contracts/event-body.js";
import { blankIssue, blankRepository, blankTexts } from "../../store/blank-rows.js";
import type { IssueRow } from "../../store/tables.js";
import { decideClose, decideCreate } from "../issues/decide.js";
import { dueEvents } from "../issues/decide-due.js";
import { evolveIssue } from "../issues/evolve.js";
import { derive } from "../readiness/ready.js";
import type { Fact } from "../tracker-event.js";
import { decideClaim, decideExtension } from "./decide.js";

const { settings } = blankRepository("r");
const acting = { account: "fleet", agent: "one", isMaintainer: false, now: 0, settings };
const terms = { leaseId: "secret", ttlMs: 1_000, reasonsNotReady: [] };

const after = (issue: IssueRow, ...events: EventBody[]) =>
  events.reduce(
    (state, body) =>
      derive(evolveIssue(state, { ...acting, body, time: new Date(0).toISOString() } as unknown as Fact, settings)),
    issue,
  );

const open = after(
  blankIssue("r/t-1"),
  decideCreate({ id: "t-1", fields: { title: "Task", assignee: "robin" }, labels: [] }, acting),
);
const claimed = after(open, decideClaim(open, terms, acting));

test("a live claim keeps out even its own agent", () => {
  expect(() => decideClaim(claimed, terms, acting)).toThrow(expect.objectContaining({ reason: "issue_claimed" }));
});

test("a lease ends at the instant that it names, and gives the issue back as it was", () => {
  expect(dueEvents(claimed, 999)).toEqual([]);
  expect(after(claimed, ...dueEvents(claimed, 1_000))).toMatchObject({
    ready: true,
    assignee: "robin",
    lease: null,
    due_at: null,
  });
});

test("an assignee chosen during a claim outlasts it", () => {
  const reassigned = { ...claimed, assignee: "sam" };
  expect(after(reassigned, ...dueEvents(reassigned, 1_000)).assignee).toBe("sam");
});

test("a lease with a ttl of 0 is never due, and needs no extension", () => {
  const forever = after(open, decideClaim(open, { ...terms, ttlMs: 0 }, acting));
  expect([forever.due_at, dueEvents(forever, 1e15), decideExtension(forever, 5_000)]).toEqual([null, [], []]);
  expect(after(claimed, ...decideExtension(claimed, 5_000)).due_at).toBe(6_000);
});

test("force is recorded only when the lease was not shown", () => {
  const close = (lease: string) =>
    decideClose(claimed, blankTexts(claimed.key), { lease, force: true, reason: "", append_notes: "" }, acting);
  expect([close("secret"), close("")]).toMatchObject([[{ value: { forced: false } }], [{ value: { forced: true } }]]);
});
