import { expect, onTestFinished, test } from "vitest";
import { WaitingRoom } from "./waiting-room.js";

/** Waiters that take from `work`, where an item is either for anyone or for one agent. */
function waitInRoom(count: number) {
  const work: string[] = [];
  const [attempts, served]: string[][] = [[], []];
  const room = new WaitingRoom(async (agents) => agents.filter((agent) => work.includes(agent)));
  const ended = new AbortController();
  onTestFinished(() => ended.abort());
  const wait = async (agent: string) => {
    for (let seen = room.version; ; ) {
      const report = await room.sleep({ kind: "any", agent }, seen, AbortSignal.any([ended.signal]));
      if (!report) return;
      seen = room.version;
      attempts.push(agent);
      const index = work.findIndex((item) => item === "anyone" || item === agent);
      if (index >= 0) work.splice(index, 1);
      report(index >= 0);
      if (index >= 0) return void served.push(agent);
    }
  };
  for (let index = 0; index < count; index++) void wait(`agent-${index}`);
  return { room, work, attempts, served };
}

test("work wakes about as many of 500 waiters as there is work for", async () => {
  const { room, work, attempts, served } = waitInRoom(500);
  work.push(...Array(10).fill("anyone"));
  room.notify();
  await expect.poll(() => served).toHaveLength(10);
  expect(attempts).toHaveLength(15);
});

test("work that is assigned to one agent reaches that agent", async () => {
  const { room, work, attempts, served } = waitInRoom(500);
  work.push("agent-321");
  room.notify();
  await expect.poll(() => served).toEqual(["agent-321"]);
  expect(attempts).toEqual(["agent-0", "agent-321"]);
});
