import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import type { Json } from "../support/call.js";
import { useStack } from "../support/stack.js";
import { fleetIn } from "../tracker/fleet.js";
import { newProject, SLOW } from "./project.js";

const stack = useStack();

const ROUTES = [
  { filter: { label: "docs" }, runners: ["cheap"] },
  { filter: { type: "bug" }, runners: ["cheap", "strong"] },
];

async function withIssues(...issues: Json[]) {
  const repository = await stack.newRepository();
  for (const { labels, ...fields } of issues)
    await stack.call("TrackerService/CreateIssue", { ...repository, labels, fields: { title: "Work", ...fields } });
  const fleet = fleetIn(stack, repository);
  const worker = { runner: "default", host: "a", routes: ROUTES, max_attempts: 5 };
  return { ...fleet, worker, next: (more = {}) => fleet.start({ ...worker, ...more }) };
}

test("the first route that matches wins, and each failed attempt moves on to the last runner", async () => {
  const { next } = await withIssues({ issue_type: "bug", labels: ["docs"] }, {}, { issue_type: "bug" });
  expect(await next()).toMatchObject({ route: 0, run: { issue_id: "t-1", runner: "cheap" } });
  expect((await next()).run).toMatchObject({ issue_id: "t-2", runner: "default" });
  const runners = [];
  for (const outcome of ["released", "failed", "failed", "failed"]) {
    const started = await next();
    runners.push(started.run.runner);
    await started.finish(outcome);
  }
  expect(runners).toEqual(["cheap", "cheap", "strong", "strong"]);
});

test("a runner that is down holds back only its own issues, and a gate's holds back all", async () => {
  const bug = { issue_type: "bug" };
  const { next, tryStart, worker } = await withIssues(bug, bug, { labels: ["docs"] }, {}, {});
  const [first, second] = [await next(), await next()];
  const trouble = (runner: string) => ({
    host: "a",
    runner_trouble: { runner, kind: "no_quota", reason: "No credit" },
  });
  await first.finish("rate_limited", trouble("cheap"));
  await second.finish("failed");
  expect((await next()).run).toMatchObject({ issue_id: "t-2", runner: "strong" });
  const unrouted = await next();
  expect(unrouted.run).toMatchObject({ issue_id: "t-4", runner: "default" });
  await unrouted.finish("rate_limited", trouble("reviewer"));
  const routes = [{ runners: ["strong"] }];
  expect(await tryStart({ ...worker, routes })).toMatchObject({
    run: null,
    held_back: expect.stringMatching(/No credit/),
  });
});

test("an answer goes back to the runner that asked", async () => {
  const { next, call } = await withIssues({ issue_type: "bug" });
  await (await next()).finish("failed");
  await (await next()).finish("needs_person", { summary: "Which?", stuck_on: "question" });
  await call("AnswerQuestion", { id: "t-1", text: "That one." });
  expect((await next()).run.runner).toBe("strong");
});

async function routedProject(routes: Json[], plan: Json = {}) {
  const project = await newProject(stack, { plan });
  const { settings } = project;
  const strong = { kind: "command", command: ["env", "STRONG=yes", ...settings.runners.scripted.command] };
  const runners = { ...settings.runners, cheap: settings.runners.scripted, strong };
  writeFileSync(
    join(project.root, "muster.yaml"),
    stringify({ ...settings, runners, worker: { ...settings.worker, routes } }),
  );
  return {
    ...project,
    add: ({ labels, ...fields }: Json) => project.add("", { labels, fields: { title: "Work", ...fields } }),
  };
}

test("a worker keeps to a route's cap, and starts the next runner after a failure", async () => {
  const routes = [
    { filter: { label: "docs" }, runner: "cheap", concurrency: 1 },
    { filter: { type: "bug" }, runner: ["cheap", "strong"] },
  ];
  const project = await routedProject(routes, { "t-3": [{ exits: 1 }, {}] });
  for (const fields of [{ labels: ["docs"] }, { labels: ["docs"] }, { issue_type: "bug" }]) await project.add(fields);
  project.hold("implement");
  await project.startWorker(["--concurrency", "3"]);
  await project.reached("implement", 2);
  expect((await project.runs()).map(({ issue_id }) => issue_id)).toEqual(["t-1", "t-3"]);
  project.letGo("implement");
  await expect.poll(async () => (await project.landed()).sort(), SLOW).toEqual(["t-1", "t-2", "t-3"]);
  expect(await project.runs("t-3")).toMatchObject([{ runner: "cheap", outcome: "failed" }, { runner: "strong" }]);
  expect(project.calls("implement").flatMap(({ issue, env }) => (env.STRONG ? issue : []))).toEqual(["t-3"]);
});

test("--runner and --label override the file, and a route to an unknown runner is refused", async () => {
  const project = await routedProject([{ runner: "missing" }]);
  for (const fields of [{}, { labels: ["docs"] }]) await project.add(fields);
  const refused = await (await project.startWorker(["--once"])).ended;
  expect(refused.stderr).toMatch(/no runner "missing".*worker\.routes/);
  await (await project.startWorker(["--once", "--runner", "strong", "--label", "docs"])).ended;
  expect(await project.runs()).toMatchObject([{ issue_id: "t-2", runner: "strong", outcome: "landed" }]);
});
