import { expect, test } from "vitest";
import { BROKEN, enqueue, TIP } from "../board/queue.js";
import { useStack } from "../support/stack.js";
import { newSession } from "./session.js";

const stack = useStack({ services: ["tracker-projection", "merge-queue"] });

async function newQueue(...titles: string[]) {
  const session = await newSession(stack);
  const call = (method: string, request = {}) => stack.call(method, { ...session.repository, ...request });
  const changes = [];
  for (const title of titles) {
    await session.seed(title);
    changes.push(await enqueue(call, title.split(" ")[0]));
  }
  return { ...session, changes };
}

test("queue shows the order and what each change was checked on, and people change the order", async () => {
  const { text, json, refused, changes } = await newQueue("Cart", "Tax", "Search \x1b[2Jall");
  const [cart, tax] = changes;
  await cart.report("passed");
  await tax.report("checking", cart);
  const [heading, , ...rows] = (await text(["queue"])).trimEnd().split("\n");
  expect(heading).toMatch(/^main: 3 changes, up to \d+ checked at once$/);
  expect(rows.map((row) => row.trim().split(/ {2,}/))).toEqual([
    ["1", "t-1", "P2", "passed", `on main at ${TIP.slice(0, 12)}`, "Cart"],
    ["2", "t-2", "P2", "checking", "on top of t-1", "Tax"],
    ["3", "t-3", "P2", "waiting", "Search \\u001b[2Jall"],
  ]);
  const fleet = await text(["fleet", "--max-running", "2"]);
  expect(fleet).toMatch(/^Running +0 of 2\nWaiting to land +3/);
  expect(fleet).toMatch(/t-2 .* in the queue /);

  expect(await text(["queue", "front", "t-3"])).toBe("t-3 is next, after 1 change that passed.\n");
  expect(await text(["queue", "remove", "t-2", "--reason", "Not now\nLeft the queue"])).toContain("muster retry t-2");
  expect(await refused(["queue", "remove", "t-2"])).toMatchObject({ reason: "not_found" });
  await cart.flake();
  await cart.leave("landed", { commit: "c".repeat(40) });
  expect((await json(["queue"])).queues).toMatchObject([{ changes: [{ job_id: "t-3", moved_by: "admin" }] }]);
  const shown = await text(["queue"]);
  expect(shown).toMatch(/t-1 +landed as c{12} +Cart\n.*t-2 +taken out by admin .*Tax\n {6}Not now Left the queue\n/);
  expect(shown).toMatch(new RegExp(`Flaky checks.*\n.*t-1 +tree ${cart.tree.slice(0, 12)}`));
  const events = await text(["events", "--service", "merge-queue"]);
  expect(events).toMatch(/ChangeQueued +admin +t-1 Cart$/m);
  expect(events).toMatch(/CandidateReported +admin +t-2 checking$/m);
  expect(events).toMatch(/ChangeLeftQueue +admin +t-2 taken out by admin$/m);
});

test("queue shows a failing branch with its issue and the work that it holds, and asks for a new check", async () => {
  const { text, json, changes } = await newQueue("Cart");
  expect(await text(["queue", "recheck"])).toBe("No branch is known to fail its check.\n");
  const issue = await changes[0].findBaseFailing();
  expect(await text(["queue"])).toMatch(
    new RegExp(`fails its check at ${BROKEN.slice(0, 12)}.*\n +${issue} is filed.*\n +Held until it passes: t-1\n`),
  );
  expect(await text(["fleet"])).toMatch(/t-1 .* held: its branch fails /);
  expect(await json(["queue", "recheck"])).toEqual({ branches: ["main"] });
});
