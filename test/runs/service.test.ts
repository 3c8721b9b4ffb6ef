import { expect, onTestFinished, test } from "vitest";
import { createLogger } from "../../libs/server/runtime/logger.js";
import { startService } from "../../libs/server/runtime/service.js";
import { loadSettings } from "../../libs/server/runtime/settings.js";
import { runsService } from "../../services/runs/service.js";
import type { Json } from "../support/call.js";
import { query } from "../support/query.js";
import { useStack } from "../support/stack.js";
import { fleetIn, sha } from "../tracker/fleet.js";

const stack = useStack();

const say = (text: string) => ({ kind: "text", source: "agent", text });
const diffOf = (patch: string) => ({ base_commit: sha("a"), files: [{ path: "cart.ts", status: "added", patch }] });

async function startRun() {
  const repository = await stack.newRepository();
  const { issue } = await stack.call("TrackerService/CreateIssue", { ...repository, fields: { title: "Round" } });
  const fleet = fleetIn(stack, repository);
  const work = await fleet.start();
  const call = (method: string, request: object, options?: object): Promise<Json> =>
    stack.call(`RunsService/${method}`, { ...repository, ...request }, options);
  return {
    ...{ repository, issue, fleet, work, call },
    append: (offset: number, entries: object[], more = {}) =>
      call("AppendTranscript", { lease: work.lease.id, offset, entries, ...more }),
    read: (more = {}) => call("ReadTranscript", { run_id: work.run.id, ...more }),
  };
}

const shown = ({ entries }: Json) => entries.map(({ text, cut_bytes }) => cut_bytes || text);

test("a follower gets each entry once, sees a gap as a cut, and learns of the end", async () => {
  const { repository, work, call, append, read } = await startRun();
  const events = async () => (await stack.call("EventService/ListEvents", repository)).events.length;
  const before = await events();
  expect(await read()).toMatchObject({ entries: [], position: 0, ended: false, progress: null });

  const waiting = read({ wait: "60s" });
  const progress = { step: "implement", activity: "é\0", input_tokens: 7, cost_usd: 0.5 };
  await append(0, [say("é\0"), say("")], { progress });
  expect(await waiting).toMatchObject({ entries: [{ text: "é\0" }, { text: "" }], position: 4, progress });
  await append(0, [say("é\0"), say("")]);
  await append(10, [say(`Use ghp_${"x".repeat(30)}.`)], { last: true });
  const rest = await read({ after: 4 });
  expect([shown(rest), rest.ended]).toEqual([[6, "Use [secret]."], false]);
  expect(shown(await read({ tail_bytes: 1 }))).toEqual([10, "Use [secret]."]);
  expect((await call("ListProgress", { run_ids: [work.run.id, "r-0"] })).runs).toMatchObject([progress]);
  expect(await events()).toBe(before);

  const ending = read({ after: rest.position, wait: "60s" });
  await work.finish("needs_person");
  expect(await ending).toMatchObject({ entries: [], position: rest.position, ended: true });
});

test("a long transcript keeps its start and its end, and says how much is missing", async () => {
  const { append, read } = await startRun();
  const [count, size] = [30, 200_000];
  for (let index = 0; index < count; index++) await append(index * size, [say(`${index} `.padEnd(size, "."))]);
  const entries = [];
  for (let page: Json = { position: 0, more: true }; page.more; entries.push(...page.entries)) {
    page = await read({ after: page.position });
    expect(page.entries.length).toBeLessThan(4);
  }
  const parts = entries.map(({ kind, text }) => (kind === "cut" ? "cut" : Number.parseInt(text, 10)));
  expect(parts.slice(0, 6)).toEqual([0, 1, 2, 3, 4, "cut"]);
  expect(parts.slice(-15)).toEqual(Array.from({ length: 15 }, (_, index) => 15 + index));
  expect(parts.length).toBeLessThan(25);
  expect(entries.reduce((sum, { text, cut_bytes }) => sum + text.length + cut_bytes, 0)).toBe(count * size);
  await expect(append(count * size, [say("x".repeat(300_000))])).rejects.toMatchObject({ reason: "too_large" });
});

test("only a run's lease writes to it, and another repository shows nothing of it", async () => {
  const [ours, theirs] = [await startRun(), await startRun()];
  const [lease, id] = [ours.work.lease.id, ours.work.run.id];
  await ours.append(0, [say("Private")], { progress: { activity: "Private" } });
  await ours.call("SaveDiff", { lease, diff: diffOf("+private") });

  const refusals = [
    [ours, "AppendTranscript", { lease: id, offset: 7, entries: [say("Forged")] }, "lease_lost"],
    [theirs, "AppendTranscript", { lease, offset: 7, entries: [say("Forged")] }, "lease_lost"],
    [theirs, "SaveDiff", { lease, diff: diffOf("+forged") }, "lease_lost"],
    [theirs, "ReadTranscript", { run_id: id }, "not_found"],
    [theirs, "GetDiff", { id }, "not_found"],
    [ours, "ReadTranscript", { run_id: "a b.>", wait: "60s" }, "not_found"],
    [ours, "ReadTranscript", { run_id: id, after: -1 }, "invalid_argument"],
    [ours, "AppendTranscript", { lease, offset: 7, entries: [{ ...say(""), kind: "cut" }] }, "invalid_argument"],
  ] as const;
  for (const [{ call }, method, request, reason] of refusals)
    await expect(call(method, request), method).rejects.toMatchObject({ reason });
  expect((await theirs.call("ListProgress", { run_ids: [id] })).runs).toEqual([]);
  expect(shown(await ours.read())).toEqual(["Private"]);
});

test("a follower whose role is taken away stops waiting", async () => {
  const { repository, work, call } = await startRun();
  const { token } = await stack.newAccount(repository, "read");
  const read = (wait: string) => call("ReadTranscript", { run_id: work.run.id, wait }, { token });
  await read("0");
  const refused = expect(read("10m")).rejects.toMatchObject({ reason: "repository_not_found" });
  const { account } = await stack.call("AccessService/GetCaller", {}, { token });
  await stack.call("AccessService/RemoveMember", { ...repository, account: account.name });
  await refused;
});

test("an issue's diff is that of its newest run that has one", async () => {
  const { issue, fleet, work, call, read } = await startRun();
  const patchOf = async (id: string) => (await call("GetDiff", { id })).diff?.files[0].patch;
  expect(await patchOf(issue.id)).toBeUndefined();
  await call("SaveDiff", { lease: work.lease.id, diff: diffOf("+first") });
  expect((await read()).diff_saved_at).not.toBe("");
  await work.finish("failed");
  const second = await fleet.start();
  expect([await patchOf(issue.id), await patchOf(second.run.id)]).toEqual(["+first", undefined]);
  await call("SaveDiff", { lease: second.lease.id, diff: diffOf("+second") });
  expect([await patchOf(issue.id), await patchOf(work.run.id)]).toEqual(["+second", "+first"]);
});

test("transcripts and diffs are deleted once they are older than the retention", async () => {
  const [old, fresh] = [await startRun(), await startRun()];
  for (const { append, call, work } of [old, fresh]) {
    await append(0, [say("Kept for an hour")]);
    await call("SaveDiff", { lease: work.lease.id, diff: diffOf("+kept") });
  }
  const age = "update runs.transcripts set updated_at = updated_at - $2 where run_id = $1";
  await query(stack.databaseUrl("runs"), age, [old.work.run.id, 61 * 60_000]);
  await query(stack.databaseUrl("runs"), age, [fresh.work.run.id, 50 * 60_000]);
  // A second replica, with a shorter retention than the stack's, looks for expired ones as it starts.
  const replica = await startService(runsService, {
    ...{ peers: [], databaseUrl: stack.databaseUrl("runs"), natsUrl: stack.natsUrl, logger: createLogger("error") },
    settings: loadSettings({ MUSTER_TRANSCRIPT_RETENTION: "1h" }),
  });
  onTestFinished(replica.stop);
  await expect.poll(async () => shown(await old.read())).toEqual([]);
  expect((await old.call("GetDiff", { id: old.issue.id })).diff).toBeNull();
  expect(shown(await fresh.read())).toEqual(["Kept for an hour"]);
});
