import { once } from "node:events";
import { readFileSync, statSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import type { Json } from "../support/call.js";
import { spawnCli } from "../support/cli.js";
import { useStack } from "../support/stack.js";
import { newProject, SLOW } from "./project.js";

const stack = useStack();

const DEPLOY_KEY = "a-key-that-must-stay-hidden";

test("a run's output and diff show while its turn runs, and a follower sees it to the end", async () => {
  const sh = `
    printf 'Reading\\nthe key is a-key-that' >&2
    git mv shared.txt moved.txt; printf 'two\\nthree\\n' > new.txt; printf '\\0' > logo.bin; seq -f %0100g 3000 > large.txt
    printf -- '-must-stay-hidden\\nEditing now\\n' >&2`;
  const usage = { input_tokens: 1000, output_tokens: 234, cost_usd: 123.46 };
  const project = await newProject(stack, {
    ...{ gates: { standards: { max_diff_bytes: 1_000_000 } }, commands: ["setup", "check"], env: { DEPLOY_KEY } },
    plan: { implement: [{ sh, usage }], setup: [{ says: "Installed" }], check: [{ says: "3 passed" }] },
  });
  const stdout = async (...args: string[]) => (await project.cli(args)).stdout;
  await project.add();
  for (const part of ["implement", "check"]) project.hold(part);
  const ran = project.once();
  await project.reached("implement");
  const [{ id }] = await project.runs();
  const index = join(project.calls("implement")[0].cwd, ".git/index");
  const indexBefore = statSync(index).mtimeMs;
  const follower = await spawnCli(["runs", id, "--follow"], { cwd: project.root, env: project.env });
  onTestFinished(() => void follower.child.kill("SIGKILL"));
  const lines = "  Reading\n  the key is [DEPLOY_KEY]\n  Editing now\n";
  await expect.poll(() => follower.output.stdout, SLOW).toContain(lines);
  const { run } = JSON.parse(await stdout("runs", id, "--json"));
  expect(run).toMatchObject({ outcome: "running", log: expect.stringContaining(lines) });

  const files = async () => (await project.call("RunsService/GetDiff", { id })).diff?.files;
  await expect.poll(files, SLOW).toMatchObject([
    { path: "large.txt", additions: 3_000, truncated: true },
    { path: "logo.bin", binary: true },
    { path: "moved.txt", old_path: "shared.txt", status: "renamed", additions: 0 },
    { path: "new.txt", status: "added", additions: 2, truncated: false },
  ]);
  expect((await stdout("diff", "t-1")).slice(-1_000)).toMatch(
    /large\.txt is left out.*b\/new\.txt\n@@ .*\n\+two\n\+three\n$/s,
  );
  expect(statSync(index).mtimeMs).toBe(indexBefore);
  expect(await stdout("fleet")).toMatch(/t-1 .* implementer +implement .*\n +Editing now\n/);

  project.letGo("implement");
  await expect.poll(() => follower.output.stdout, SLOW).toContain("1,234 tokens, $123.46 so far");
  expect(await stdout("fleet")).toContain("$123.46");
  project.letGo("check");
  const { commit, outcome, summary } = await ran;
  expect(outcome, summary).toBe("landed");
  const followed = await follower.ended;
  expect(followed.code).toBe(0);
  expect(followed.stdout).toMatch(
    /== setup.*Installed.*Done\..*== check.*3 passed.*== review.*VERDICT: major=0.*-- landed/s,
  );
  expect(await stdout("runs", "t-1")).toContain(lines);
  expect(JSON.parse(await stdout("diff", id, "--json")).diff).toMatchObject({ commit, base_commit: project.start });
});

test("the transcript and the diff outlive a worker that is killed", async () => {
  const implement = [{ sh: "echo 'Half way' >&2; echo half > half.txt", hangs: true }];
  const project = await newProject(stack, { plan: { implement }, worker: { lease: "4s" } });
  await project.add();
  const { child } = await project.startWorker(["--once"]);
  await project.reached("implement");
  const stat = async () => (await project.cli(["diff", "t-1", "--stat"])).stdout;
  await expect.poll(stat, SLOW).toBe("added  +1 -0  half.txt\n");
  child.kill("SIGKILL");
  const { stdout, code } = await project.cli(["runs", "t-1", "--follow"]);
  expect([code, stdout]).toEqual([0, expect.stringMatching(/Half way.*: expired/s)]);
  expect(await stat()).toContain("half.txt");
});

test.runIf(process.platform === "linux")("printing 1 GB costs no lease and no memory", async () => {
  const implement = [{ sh: "echo First >&2; touch a.txt", megabytes: 1_000, stream: "stderr", says: "Last" }];
  const project = await newProject(stack, { plan: { implement }, commands: ["check"], worker: { lease: "10s" } });
  await project.add();
  project.hold("check");
  const { child } = await project.startWorker(["--once"]);
  await project.reached("check");
  const peakKb = Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, "utf8"))?.[1]);
  expect(peakKb).toBeLessThan(400_000);
  project.letGo("check");
  await expect.poll(project.outcomes, SLOW).toEqual(["landed"]);
  const { stdout } = await project.cli(["runs", "t-1"]);
  expect(stdout.length).toBeLessThan(7e6);
  for (const part of ["  First\n", " bytes are left out]\n", "Last\n"]) expect(stdout.includes(part), part).toBe(true);
});

test("a run is one trace, which its calls and its programs continue", async () => {
  const spans: Json[] = [];
  const receiver = createServer(async (request, response) => {
    const { resourceSpans = [] }: Json = await json(request);
    spans.push(...resourceSpans.flatMap(({ scopeSpans }) => scopeSpans.flatMap((scope) => scope.spans)));
    response.setHeader("content-type", "application/json").end("{}");
  });
  await once(receiver.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => receiver.close().closeAllConnections());
  const project = await newProject(stack, { gates: { standards: {} }, commands: ["check"] });
  await project.add();
  await project.once({
    OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${(receiver.address() as AddressInfo).port}`,
    OTEL_EXPORTER_OTLP_PROTOCOL: "http/json",
  });
  const root = spans.find(({ name }) => name === "run");
  const steps = spans.filter(({ traceId, parentSpanId }) => traceId === root.traceId && parentSpanId === root.spanId);
  expect(steps.map(({ name }) => name)).toEqual(["implement", "check", "review", "land"]);
  const parents = steps.map(({ traceId, spanId }) => `00-${traceId}-${spanId}-01`);
  expect(["implement", "check"].map((part) => project.calls(part)[0].env.TRACEPARENT)).toEqual(parents.slice(0, 2));

  await project.cli(["create", "From the agent's shell"], { TRACEPARENT: parents[0] });
  const { events } = await project.call("EventService/ListEvents");
  const inTrace = events.filter(({ trace_context }) => trace_context.traceparent?.includes(root.traceId));
  expect(inTrace.map(({ type }) => type)).toEqual(
    expect.arrayContaining(["RunReported", "RunFinished", "IssueCreated"]),
  );
  expect(inTrace.map(({ stream }) => stream.split(".")[0])).toContain("review-gate");
});
