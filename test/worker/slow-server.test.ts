import { setTimeout as delay } from "node:timers/promises";
import { expect, test } from "vitest";
import { newHome, SHOP } from "../stack/homes.js";
import { query } from "../support/query.js";
import { useStack } from "../support/stack.js";
import { newProject, SLOW } from "./project.js";

const stack = useStack();
const worker = { lease: "15s" };
const LONGER_THAN_THE_LEASE_S = 18;

/** Starts a run, keeps its agent at work during `trouble`, and expects that one turn to land. */
async function expectRunToOutlast(project, trouble) {
  await project.add();
  project.hold("implement");
  await project.startWorker();
  await project.reached("implement");
  await trouble();
  project.letGo("implement");
  await expect.poll(() => project.outcomes(), SLOW).toContain("landed");
  expect([await project.outcomes(), project.calls("implement").length]).toEqual([["landed"], 1]);
}

test("a run outlasts a write that holds its repository for longer than the lease", { timeout: 300_000 }, async () => {
  const project = await newProject(stack, { worker });
  const { owner, name } = project.repository;
  const lock = `select from tracker_projection.streams where repository = '${owner}/${name}' for no key update`;
  await expectRunToOutlast(project, () =>
    query(stack.databaseUrl("tracker-projection"), `${lock}; select pg_sleep(${LONGER_THAN_THE_LEASE_S})`),
  );
});

/** A project with a server of its own, which a test can kill. */
async function projectWithHome() {
  const home = newHome();
  await home.up();
  await home.call("AccessService/CreateRepository", { ...SHOP, prefix: "t" });
  return { home, project: await newProject({ call: home.call, home: home.path }, { repository: SHOP, worker }) };
}

test("a run outlasts an outage that is longer than the lease", { timeout: 300_000 }, async () => {
  const { home, project } = await projectWithHome();
  await expectRunToOutlast(project, async () => {
    await home.kill("muster");
    await delay(LONGER_THAN_THE_LEASE_S * 1000);
    await home.up();
  });
});

test("after five minutes without the server, a worker stops its agent", { timeout: 300_000 }, async () => {
  const { home, project } = await projectWithHome();
  await project.add();
  project.hold("implement");
  const NODE_OPTIONS = `--import ${new URL("skip-five-minutes.mjs", import.meta.url)}`;
  const { child } = await project.startWorker([], { NODE_OPTIONS });
  await project.reached("implement");
  await home.kill("muster");
  child.kill("SIGUSR2");
  await project.noStrays();
  expect([child.exitCode, child.signalCode, await project.landed()]).toEqual([null, null, []]);
});
