import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import type { Json } from "../support/call.js";
import { useStack } from "../support/stack.js";
import { newProject, SLOW } from "./project.js";

const stack = useStack();

const child = (key: string, title: string, more = {}) => ({ key, title, acceptance_criteria: ["It works"], ...more });
const proposing = (...issues: Json[]) => ({ text: `I split it.\n\n\`\`\`yaml\n${stringify({ issues })}\`\`\`` });
const API = child("api", "Add the payment API");
const FORM = child("form", "Add the payment form", { depends_on: ["api"] });

async function newPlanning(...args: Parameters<typeof newProject>) {
  const project = await newProject(...args);
  return {
    ...project,
    titles: async () =>
      (await project.call("TrackerService/ListIssues", { order: "oldest" })).issues.map(({ title }) => title),
    prompts: () => project.calls("implement").map(({ prompt }) => prompt),
    async text(args: string[], env = {}) {
      const { code, stdout, stderr } = await project.cli(args, env);
      expect(code, stderr).toBe(0);
      return stdout;
    },
  };
}

test(
  "a note becomes a plan: faults go back to the agent, a person edits and reworks it, and only approval files it",
  SLOW,
  async () => {
    const twin = child("twin", "Search ignores accents in product names");
    const turns = [
      { text: "I have written PLAN.md.", write: { "PLAN.md": "Do it" } },
      proposing({ key: "api", title: API.title }),
      proposing({ ...API, depends_on: ["form"] }, FORM),
      proposing(API, FORM, twin),
      proposing(API, FORM, twin),
      proposing(API, FORM),
    ];
    const project = await newPlanning(stack, { plan: { "t-2": turns } });
    await project.call("TrackerService/CreateIssue", { fields: { title: twin.title, status: "blocked" } });
    writeFileSync(join(project.folder, "Design.MD"), "\uFEFF# Checkout\r\n\r\nGuests pay: by card.\r\n");
    expect(await project.text(["plan", join(project.folder, "Design.MD")])).toContain("muster proposal t-2");

    expect(await project.once()).toMatchObject({ outcome: "planned", summary: "I split it." });
    const told = ["Guests pay: by card.", "no YAML block", "no acceptance criteria", "cycle", "duplicate of t-1"];
    expect(project.prompts()).toEqual(told.map((words) => expect.stringContaining(words)));
    expect(await project.text(["proposal", "t-2"])).toMatch(
      /waits for approval.*Add the payment form.*after: api.*- It works.*Likely a duplicate of t-1.*Graph.*needs api/s,
    );

    const stale = join(project.folder, "stale.yaml");
    writeFileSync(stale, await project.text(["proposal", "t-2", "--format", "yaml"]));
    expect(await project.text(["proposal", "t-2", "--edit"], { VISUAL: "sed -i s/payment/card/" })).toContain(
      "card API",
    );
    expect((await project.cli(["proposal", "t-2", "--file", stale])).stderr).toContain("has changed since you read it");
    const broken = await project.cli(["proposal", "t-2", "--edit"], { VISUAL: "sed -i s/title/name/" });
    expect(broken.stderr).toMatch(/"name" is unknown.*Your file is kept/s);

    await project.text(["rework", "t-2", "Leave search out"]);
    expect((await project.once()).outcome).toBe("planned");
    const last = project.calls("implement").at(-1);
    expect(last).toMatchObject({
      session: project.calls("implement")[0].gave,
      files: expect.not.arrayContaining(["PLAN.md"]),
    });
    expect(last.prompt).toMatch(/A person has edited it.*Add the card API.*Leave search out/s);
    expect(await project.titles()).toEqual([twin.title, "Checkout"]);

    expect(await project.text(["approve", "t-2"])).toContain("created 2 issues");
    expect(await project.titles()).toEqual([twin.title, "Checkout", API.title, FORM.title]);
    expect([await project.landed(), await project.worktrees()]).toEqual([[], []]);
  },
);

test(
  "a planner that is killed, files issues itself or proposes nothing leaves no issue and no file",
  SLOW,
  async () => {
    const turns = [
      { hangs: true },
      { calls: { create_issues: { issues: [API] } } },
      { text: "There is nothing to plan.", sh: "" },
    ];
    const project = await newPlanning(stack, { plan: { "t-1": turns }, worker: { lease: "3s", max_attempts: 2 } });
    await project.text(["capture", "Take payments.", "--deliver", "plan"]);
    const worker = await project.startWorker();
    await project.reached("implement");
    worker.child.kill("SIGKILL");
    await expect.poll(project.outcomes, SLOW).toEqual(["expired"]);

    project.configure({ lease: "10m" });
    expect((await project.once()).log).toContain("A planner cannot file issues");
    expect((await project.once()).summary).toContain("delivered no usable plan");
    expect(project.calls("implement")[1].files).not.toContain("t-1.txt");
    expect([await project.outcomes(), await project.titles()]).toEqual([
      ["expired", "failed", "failed"],
      ["Take payments"],
    ]);
    expect(await project.worktrees()).toEqual([]);
    await project.noStrays();
  },
);

test("a report closes its issue, lands nothing, and reaches the agent that waited for it", SLOW, async () => {
  const report = "# Findings\n\nTake Acme Pay.";
  const turns = [{ text: "See AUDIT.md.", write: { "AUDIT.md": report } }, { text: report }];
  const project = await newPlanning(stack, { plan: { "t-1": turns } });
  await project.text(["create", "Compare providers", "--deliver", "report"]);
  await project.add("Add the API", { depends_on: ["t-1"] });
  expect([(await project.once()).outcome, (await project.once()).outcome]).toEqual(["reported", "landed"]);
  expect(await project.issue()).toMatchObject({ status: "closed", report });
  expect(project.prompts().slice(1)).toEqual([
    expect.stringContaining("AUDIT.md"),
    expect.stringContaining("> Take Acme Pay."),
  ]);
  expect([await project.landed(), await project.worktrees()]).toEqual([["t-2"], []]);
  expect(await project.text(["show", "t-1"])).toMatch(/Delivers +a report.*Report\n +# Findings/s);
});

test("a report is stored whole, also if its last usage passes the limit on cost", SLOW, async () => {
  const report = "# Audit\n\nNO CHANGE: keep the salt.\n\n**INTENT:** charge once";
  const project = await newPlanning(stack, {
    plan: { "t-1": [{ text: report, write: {}, usage: { cost_usd: 1.2 } }] },
  });
  await project.text(["fleet", "--run-cost", "1"]);
  await project.text(["create", "Audit the payments", "--deliver", "report"]);
  expect(await project.once()).toMatchObject({ outcome: "reported", cost_usd: 1.2 });
  expect(await project.issue()).toMatchObject({ status: "closed", report });
  expect(await project.text(["show", "t-1"])).toMatch(/^ +NO CHANGE: keep the salt\.$/m);
});

test("a plan's issues get the label that its worker asks for, if the planner forgets it", SLOW, async () => {
  const plan = { "t-1": [proposing(API, { ...FORM, labels: ["ui", "agent"] })] };
  const project = await newPlanning(stack, { plan, worker: { filter: { label: "agent" } } });
  await project.add("Checkout", { fields: { title: "Checkout", deliver: "plan" }, labels: ["agent"] });
  expect((await project.once()).outcome).toBe("planned");
  const { issues } = (await project.call("FleetService/GetPlan", { id: "t-1" })).plan;
  expect(issues.map(({ labels }) => labels.toSorted())).toEqual([["agent"], ["agent", "ui"]]);
});
