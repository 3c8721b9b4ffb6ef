import { beforeEach, expect, test } from "vitest";
import { keepClearOfMidnight } from "../support/midnight.js";
import { useStack } from "../support/stack.js";
import { fleetIn } from "../tracker/fleet.js";
import { newProject, SLOW } from "./project.js";

const stack = useStack();
beforeEach(keepClearOfMidnight);

async function alertsOf({ owner, name }) {
  const { items } = await stack.call("TriageService/ListInbox", { owner, name });
  return items.filter(({ needs, repository }) => needs && repository === `${owner}/${name}`);
}

test("workers that keep spending are each stopped within one report of the daily budget, and go on when it is raised", async () => {
  const repository = await stack.newRepository();
  const fleet = fleetIn(stack, repository);
  const hosts = ["a", "b", "c", "d"];
  for (const title of hosts) await stack.call("TrackerService/CreateIssue", { ...repository, fields: { title } });
  await fleet.call("UpdateFleetLimits", { daily_cost_usd: 10 });
  const runs = await Promise.all(hosts.map((host) => fleet.start({ host })));
  await Promise.all(
    runs.map(async ({ report }) => {
      for (let cost_usd = 0.5; cost_usd < 20 && (await report({ cost_usd })).run.outcome === "running"; )
        cost_usd += 0.5;
    }),
  );
  expect(await fleet.outcomes()).toEqual(hosts.map(() => "stopped"));
  // The report that reaches $10 stops one run, and each of the others makes one more.
  expect(await fleet.call("GetFleet")).toMatchObject({ spent_today: { cost_usd: 11.5 }, stuck: 0 });
  await expect.poll(() => alertsOf(repository)).toMatchObject(hosts.map(() => ({ needs: "budget" })));

  await fleet.call("UpdateFleetLimits", { daily_cost_usd: 20 });
  for (const [index, host] of hosts.entries())
    expect((await fleet.start({ host })).issue.id).toBe(runs[index].issue.id);
  await expect.poll(() => alertsOf(repository)).toEqual([]);
});

test("an agent that keeps spending is stopped at the issue's limit, and lands its kept work after a grant", async () => {
  const usage = { input_tokens: 1_000_000, output_tokens: 0 };
  // The first two turns leave the check failing, so that each is followed by another.
  const turns = [{ write: { broken: "1", "kept.txt": "kept" } }, { write: { broken: "2" } }, { sh: "rm broken" }];
  const plan = { implement: turns.map((turn) => ({ ...turn, usage })) };
  const project = await newProject(stack, { commands: ["check"], plan });
  project.settings.runners.default.prices = { input: 2, output: 10 };
  project.configure({});
  await project.add("Spend");
  expect((await project.cli(["fleet", "--run-cost", "9", "--issue-cost", "3"])).stdout).toMatch(
    /for an issue +\$3\.00/,
  );
  await project.startWorker();
  await expect
    .poll(() => alertsOf(project.repository), SLOW)
    .toMatchObject([{ needs: "grant", summary: expect.stringMatching(/cost \$4\.00.*is \$3\.00.*--grant/) }]);
  expect(project.calls("implement")).toHaveLength(2);

  await expect(project.call("FleetService/RetryJob", { id: "t-1" })).rejects.toThrow("--grant");
  await expect(project.call("FleetService/ReworkChange", { id: "t-1", text: "Go on" })).rejects.toThrow("--grant");
  const { token } = await stack.newAccount(project.repository);
  const granting = stack.call("FleetService/RetryJob", { ...project.repository, id: "t-1", grant_usd: 5 }, { token });
  await expect(granting).rejects.toMatchObject({ reason: "permission_denied" });
  expect((await project.cli(["retry", "t-1", "--grant", "5"])).stdout).toContain("$9.00 in all");
  await expect.poll(project.outcomes, SLOW).toEqual(["stopped", "landed"]);
  expect(await project.onMain("kept.txt")).toBe("kept");
  const [first, , third] = project.calls("implement");
  expect(third.session).toBe(first.gave);
  expect((await project.cli(["why", "t-1"])).stdout).toContain("$6.00");

  const { events } = await project.call("EventService/ListEvents", { services: ["tracker-projection"] });
  expect(events.flatMap(({ run_finished }) => run_finished ?? [])).toMatchObject([
    { title: "Spend", cost_usd: 4, limit: "cost" },
    { title: "Spend", cost_usd: 2, cost_status: "complete", input_tokens: 1_000_000 },
  ]);
});

test("two workers' agents are each stopped at the turn that reaches the limit for a run", async () => {
  const usage = { input_tokens: 1, output_tokens: 1, cost_usd: 1 };
  const implement = ["1", "2", "3", "4"].map((broken) => ({ write: { broken }, usage }));
  const project = await newProject(stack, { commands: ["check"], plan: { implement } });
  await project.call("FleetService/UpdateFleetLimits", { run_cost_usd: 1.5 });
  for (const title of ["One", "Two"]) await project.add(title);
  const stopped = { outcome: "stopped", cost_usd: 2 };
  expect(await Promise.all([project.once(), project.once()])).toMatchObject([stopped, stopped]);
  expect(project.calls("implement")).toHaveLength(4);
  expect(await project.worktrees()).toHaveLength(2);
});

test("tokens without a price have an unknown cost everywhere", async () => {
  const project = await newProject(stack, { plan: { implement: [{ usage: { input_tokens: 5, output_tokens: 5 } }] } });
  await project.add();
  expect(await project.once()).toMatchObject({ outcome: "landed", cost_status: "incomplete" });
  for (const command of [["why", "t-1"], ["runs"], ["fleet"]]) {
    const { stdout } = await project.cli(command);
    expect(stdout).toContain("unknown");
    expect(stdout).not.toContain("$0");
  }
});
