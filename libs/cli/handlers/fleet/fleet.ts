import type { JsonResponse } from "../../../client/json-methods.js";
import { shellWord } from "../../../common/text/shell-quote.js";
import { quote } from "../../../contracts/refusal.js";
import type { JobState } from "../../../domain/runs/outcomes.js";
import { describeOutage } from "../../../domain/runs/provider-errors.js";
import { countWaitingToLand, describeStep } from "../../../domain/runs/queue-text.js";
import type { Invocation } from "../../framework/invocation.js";
import { type Lines, type Report, report } from "../../framework/report.js";
import { UsageError } from "../../framework/usage-error.js";
import type { Style } from "../../terminal/style.js";
import { table } from "../../terminal/table.js";
import { actorName } from "../../views/history.js";
import { amount, dollars } from "../../views/runs.js";
import { localTime, section } from "../../views/text.js";

type FleetOptions = Readonly<{ maxRunning?: number; dailyTokens?: number; dailyCost?: string }>;
type Progress = JsonResponse<"RunsService/ListProgress">["runs"];
type Fleet = JsonResponse<"FleetService/GetFleet"> &
  Pick<JsonResponse<"FleetService/ListJobs">, "jobs"> & { progress: Progress };

export async function fleet({ client, options, repository }: Invocation<FleetOptions>): Promise<Report> {
  const where = await repository();
  const limits = {
    max_running: options.maxRunning,
    daily_tokens: options.dailyTokens,
    daily_cost_usd: readDollars(options.dailyCost),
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

function readDollars(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (/^\$?(\d+\.?\d*|\.\d+)$/.test(text)) return Number(text.replace("$", ""));
  throw new UsageError(`--daily-cost is ${quote(text)}: give dollars, such as 12.50, or 0 for no limit.`);
}

function cost(value: number): string {
  return value > 0 ? dollars(value) : "";
}

/** An answer and an approval name the run, so that they cannot act on a later one. */
function nextCommand({ id, issue_id, run_id, stuck_on, awaits_approval }: Fleet["jobs"][number]): string {
  if (awaits_approval) return `muster approve ${run_id}`;
  return stuck_on === "question" ? `muster answer ${run_id} TEXT` : `muster retry ${shellWord(issue_id || id)}`;
}

function describe(
  { limits, spent_today, held_back, running, claims, jobs, progress, ...counts }: Fleet,
  style: Style,
): Lines {
  const outOf = (used = 0, limit = 0, show = amount): string => `${show(used)}${limit > 0 ? ` of ${show(limit)}` : ""}`;
  const waitingToLand = countWaitingToLand(running);
  const facts = [
    ["Running", outOf(running.length - waitingToLand, limits?.max_running)],
    ...(waitingToLand > 0 ? [["Waiting to land", `${amount(waitingToLand)} (see \`muster queue\`)`]] : []),
    ["Ready", amount(counts.ready)],
    ["Tokens today", outOf(spent_today?.tokens, limits?.daily_tokens)],
    ["Cost today", outOf(spent_today?.cost_usd, limits?.daily_cost_usd, dollars)],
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
