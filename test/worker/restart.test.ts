import { expect, test } from "vitest";
import { newHome, SHOP } from "../stack/homes.js";
import { newProject, SLOW } from "./project.js";

test("runs, steering and an idle worker outlast a restart of the server, on another port", {
  timeout: 300_000,
}, async () => {
  const home = newHome();
  await home.up();
  await home.call("AccessService/CreateRepository", { ...SHOP, prefix: "t" });
  const project = await newProject(
    { call: home.call, home: home.path },
    { repository: SHOP, gates: { standards: {} }, plan: { "t-2": [{ hangs: true }, {}] } },
  );
  await project.add();
  project.hold("review");
  const worker = await project.startWorker(["--concurrency", "3"]);
  await project.reached("review");
  await project.add("One that hangs");
  await project.reached("implement", 2);

  await home.kill("muster");
  project.letGo("review");
  await expect.poll(() => worker.output.stderr, SLOW).toContain("The server does not answer");
  await home.up();
  await project.add("Another");
  await project.call("FleetService/SteerRun", { id: "t-2", text: "Finish now." });
  await expect.poll(() => project.outcomes(), SLOW).toEqual(["landed", "landed", "landed"]);
  expect((await project.landed()).sort()).toEqual(["t-1", "t-2", "t-3"]);
  expect(
    project
      .calls("implement")
      .map(({ issue }) => issue)
      .sort(),
  ).toEqual(["t-1", "t-2", "t-2", "t-3"]);
  // The reviewer answered while the server was down.
  const { stdout } = await project.cli(["runs", "t-1", "--follow"]);
  const [transcript] = stdout.split("\nSummary\n");
  expect(transcript.match(/^ {2}(Done\.|VERDICT: major=0)|^-- landed/gm)).toEqual([
    "  Done.",
    "  VERDICT: major=0",
    "-- landed",
  ]);
});
