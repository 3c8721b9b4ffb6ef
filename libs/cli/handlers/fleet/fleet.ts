import type { JsonResponse } from "../../../client/json-methods.js";
import { shellWord } from "../../../common/text/shell-quote.js";
import { costOfDay, costText, dollars } from "../../../domain/runs/cost.js";
import type { JobState } from "../../../domain/runs/outcomes.js";
import { describeOutage } from "../../../domain/runs/provider-errors.js";
import type { Invocation } from "../../framework/invocation.js";
import { type Lines, type Report, report } from "../../framework/report.js";
import { readDollars } from "../../options/dollars.js";
import type { Style } from "../../terminal/style.js";
import { table } from "../../terminal/table.js";
import { actorName } from "../../views/history.js";
import { countWaitingToLand, describeStep } from "../../views/queue-text.js";
import { amount } from "../../views/runs.js";
import { localTime, section } from "../../views/text.js";

type FleetOptions = Readonly<{
  maxRunning?: number;
  dailyTokens?: number;
  dailyCost?: string;
  runCost?: string;
  issueCost?: string;
}>;
type Progress = JsonResponse<"RunsService/ListProgress">["runs"];
type Fleet = JsonResponse<"FleetService/GetFleet"> &
  Pick<JsonResponse<"FleetService/ListJobs">, "jobs"> & { progress: Progress };

export async function fleet({ client, options, repository }: Invocation<FleetOptions>): Promise<Report> {
  const where = await repository();
  const limits = {
    max_running: options.maxRunning,
    daily_tokens: options.dailyTokens,
    daily_cost_usd: readLimit("--daily-cost", options.dailyCost),
    run_cost_usd: readLimit("--run-cost", options.runCost),
    issue_cost_usd: readLimit("--issue-cost", options.issueCost),
  };
  if (Object.values(limits).some((limit) => limit !== undefined))
    await client.call("FleetService/UpdateFleetLimits", { ...where, ...limits });
  const [state, { jobs }] = await Promise.all([
    client.call("FleetService/GetFleet", where),
    client.call("FleetService/ListJobs", where),
  ]);
  const run_ids = state.running.map(({ id }) => id);
  // The fleet is shown without this if the runs service is down, or the server is older.
  const listed =
    run_ids.length > 0
      ? await client.call("RunsService/ListProgress", { ...where, run_ids }, { retries: false }).catch(() => undefined)
      : undefined;
  return report({ ...state, jobs, progress: listed?.runs ?? [] }, describe);
}

function readLimit(flag: string, text: string | undefined): number | undefined {
  return readDollars(flag, text, ", or 0 for no limit");
}

function cost(value: number): string {
  return value > 0 ? dollars(value) : "";
}

/** An answer and an approval name the run, so that they cannot act on a later one. */
function nextCommand({ id, issue_id, run_id, stuck_on, awaits_approval }: Fleet["jobs"][number]): string {
  if (stuck_on === "plan") return `muster proposal ${shellWord(issue_id)}`;
  if (awaits_approval) return `muster approve ${run_id}`;
  if (stuck_on === "budget") return `muster retry ${shellWord(issue_id || id)} --grant DOLLARS`;
  return stuck_on === "question" ? `muster answer ${run_id} TEXT` : `muster retry ${shellWord(issue_id || id)}`;
}

function describe(
  { limits, spent_today, held_back, running, claims, jobs, progress, ...counts }: Fleet,
  style: Style,
): Lines {
  const outOf = (used = 0, limit = 0): string => `${amount(used)}${limit > 0 ? ` of ${amount(limit)}` : ""}`;
  const { daily_cost_usd, run_cost_usd, issue_cost_usd } = limits ?? {};
  const costToday = costText(costOfDay(spent_today ?? { tokens: 0, cost_usd: 0 }));
  const waitingToLand = countWaitingToLand(running);
  const facts = [
    ["Running", outOf(running.length - waitingToLand, limits?.max_running)],
    ...(waitingToLand > 0 ? [["Waiting to land", `${amount(waitingToLand)} (see \`muster queue\`)`]] : []),
    ["Ready", amount(counts.ready)],
    ["Tokens today", outOf(spent_today?.tokens, limits?.daily_tokens)],
    ["Cost today", daily_cost_usd ? `${costToday} of ${dollars(daily_cost_usd)}` : costToday],
    ...(run_cost_usd ? [["Limit for a run", dollars(run_cost_usd)]] : []),
    ...(issue_cost_usd ? [["Limit for an issue", dollars(issue_cost_usd)]] : []),
  ];
  const progressOf = (id: string): Progress[number] | undefined => progress.find(({ run_id }) => run_id === id);
  const runs = running.map((run) => [
    style.id(run.id),
    run.issue_id || run.thread_id,
    actorName(run.account, run.agent),
    run.role,
    describeStep(run),
    cost(progressOf(run.id)?.cost_usd ?? run.cost_usd),
    `since ${localTime(run.started_at)}`,
    run.title,
  ]);
  const runLines = table(runs, style, { indent: "  " }).map((line, index): Lines => {
    const activity = progressOf(running[index]?.id ?? "")?.activity;
    return [line, activity ? table([[style.dim(activity)]], style, { indent: "      " }) : false];
  });
  const plain = claims
    .filter(({ run_id }) => run_id === "")
    .map((claim) => [
      style.id(claim.issue_id),
      actorName(claim.account, claim.agent),
      claim.expires_at && `until ${localTime(claim.expires_at)}`,
      claim.title,
    ]);
  const waiting = (state: JobState): string[][] =>
    jobs
      .filter((job) => job.state === state)
      .map((job) => [
        style.id(job.issue_id || job.id),
        job.retry_at && `until ${localTime(job.retry_at, { seconds: true })}`,
        job.in_review ? (job.pull_request?.url ?? job.branch) : "",
        job.title,
      ]);
  const stuck = jobs
    .filter(({ state }) => state === "stuck")
    .map((job) => [style.id(job.issue_id || job.id), nextCommand(job), job.title]);
  const part = (heading: string, rows: string[][]): Lines =>
    section(heading, table(rows, style, { indent: "  " }), style);
  const unshown = counts.stuck + counts.backing_off + counts.in_review - jobs.length;
  return [
    held_back !== "" && [style.yellow(held_back), ""],
    counts.runner_outages.map((outage) => [style[outage.stopped ? "red" : "yellow"](describeOutage(outage)), ""]),
    table(facts, style),
    section("Runs", runLines, style),
    part("Other claims", plain),
    part("Stuck", stuck),
    part("Backing off", waiting("backing_off")),
    part("Waiting to be merged", waiting("idle")),
    unshown > 0 && style.dim(`  And ${amount(unshown)} more.`),
  ];
}
