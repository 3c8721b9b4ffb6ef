import { execFile } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { Random } from "../faults/random.js";
import { newHome, SHOP } from "../stack/homes.js";
import { CHECK, newFleet } from "./fleet.js";

/** `QUEUE_SEEDS=2,3,4` runs other seeds. A seed fixes the work and the faults, but not their timing. */
const SEEDS = (process.env.QUEUE_SEEDS ?? "1").split(",").map(Number);
const KINDS = [
  "plain",
  "plain",
  "fails",
  "fails",
  "left",
  "right",
  "left",
  "right",
  "edits",
  "edits",
  "edits",
  "plain",
];
const FAULTS = ["push", "kill worker", "restart server", "push", "kill worker"];
const PATIENCE = { timeout: 300_000, interval: 200 };

/** What an agent does in its first turn, and in every later one. */
function turnsOf(kind: string, id: string, pair: number) {
  const first = {
    plain: "",
    fails: `touch broken-${id}`,
    left: `touch ${pair}.left`,
    right: `touch ${pair}.right`,
    edits: `echo ${id} >> shared.txt`,
  }[kind];
  const repair = `rm -f broken-${id} ${pair}.${kind}; sed -i -E '/^(<{7}|={7}|>{7})/d' shared.txt`;
  const keepEdit = kind === "edits" ? `; grep -qx ${id} shared.txt || echo ${id} >> shared.txt` : "";
  return [first, repair + keepEdit].map((script) => ({ sh: `date +%N > ${id}.txt; ${script}` }));
}

test.each(SEEDS)(
  "every commit on main is checked and reviewed, whatever fails (seed %i)",
  { timeout: 900_000 },
  async (seed) => {
    const random = new Random(seed, "queue");
    const home = newHome();
    await home.up();
    await home.call("AccessService/CreateRepository", { ...SHOP, prefix: "t" });
    const kinds = random.shuffle(KINDS);
    const ids = kinds.map((_, index) => `t-${index + 1}`);
    const pairOf = (index: number) => kinds.slice(0, index).filter((kind) => kind === kinds[index]).length;
    const blockers = ids.map((_, index) => (index > 3 && random.oneIn(3) ? [random.pick(ids.slice(0, index))] : []));
    const fleet = await newFleet(
      { call: home.call, home: home.path },
      {
        repository: SHOP,
        gates: { standards: { paths: [":!outside-*"], intent_judge: false, max_rounds: 10 } },
        worker: { lease: "20s", max_attempts: 5 },
        plan: Object.fromEntries(ids.map((id, index) => [id, turnsOf(kinds[index], id, pairOf(index))])),
      },
    );
    for (const [index, id] of ids.entries())
      await fleet.add(id, { fields: { title: id, priority: `${random.between(1, 3)}` }, depends_on: blockers[index] });

    // The first changes pile up, so that the faults meet a full queue.
    fleet.hook("pre-receive");
    fleet.hold("pre-receive");
    const start = () => fleet.startInOwnClone(["--concurrency", "2"]);
    const workers = [await start(), await start(), await start()];
    await expect.poll(async () => (await fleet.line()).length, PATIENCE).toBeGreaterThanOrEqual(4);
    fleet.letGo("pre-receive");

    const outside = [];
    for (const [index, fault] of random.shuffle(FAULTS).entries()) {
      await expect.poll(async () => (await fleet.landed()).length, PATIENCE).toBeGreaterThanOrEqual(2 * index);
      await sleep(random.between(0, 1_000));
      if (fault === "push") {
        await fleet.stage({ [`outside-${index}`]: "" });
        await fleet.commit("Somebody else's change");
        do await fleet.git("pull", "-q", "--rebase", "origin", "main");
        while ((await fleet.tryGit(["push", "-q", "origin", "main"])).code !== 0);
        outside.push(await fleet.git("rev-parse", "HEAD"));
      } else if (fault === "kill worker") {
        workers.splice(random.between(0, 2), 1)[0].child.kill("SIGKILL");
        workers.push(await start());
      } else {
        await home.kill("muster");
        await home.up();
      }
    }

    const closed = async () => (await fleet.call("TrackerService/ListIssues", { filter: { status: "closed" } })).total;
    await expect.poll(closed, PATIENCE).toBe(ids.length);
    await expect.poll(fleet.line, PATIENCE).toEqual([]);
    const order = await fleet.landed();
    expect(order.toSorted()).toEqual(ids.toSorted());
    for (const [index, id] of ids.entries())
      for (const blocker of blockers[index]) expect(order.indexOf(blocker)).toBeLessThan(order.indexOf(id));

    await fleet.git("pull", "-q", "--ff-only", "origin", "main");
    const verified = await fleet.cli(["gate", "verify", `${fleet.start}..main`]);
    expect(verified.code, verified.stdout).toBe(0);
    const edits = ids.filter((_, index) => kinds[index] === "edits");
    expect((await fleet.onMain("shared.txt")).split("\n").sort()).toEqual(["one", ...edits].sort());
    const checked = fleet.checks().map(({ tree }) => tree);
    for (const line of (await fleet.git("log", "--format=%H %T", `${fleet.start}..main`)).split("\n")) {
      const [commit, tree] = line.split(" ");
      if (!outside.includes(commit)) expect(checked).toContain(tree);
      await fleet.git("checkout", "-q", commit);
      await promisify(execFile)("sh", ["-c", CHECK], { cwd: fleet.root, env: fleet.env });
    }
  },
);
