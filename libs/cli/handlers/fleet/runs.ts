import type { Invocation } from "../../framework/invocation.js";
import { type Report, report } from "../../framework/report.js";
import { UsageError } from "../../framework/usage-error.js";
import { type PageOptions, page } from "../../options/common.js";
import { runTable } from "../../views/runs.js";
import { nextPage } from "../../views/text.js";
import { followRun, showRun } from "./show-run.js";

type RunsOptions = PageOptions & Readonly<{ issue?: string; outcome?: string; follow: boolean }>;

export async function runs(invocation: Invocation<RunsOptions>): Promise<Report | undefined> {
  const { args, client, options, repository } = invocation;
  const [id] = args;
  if (id !== undefined && !options.follow) return showRun(invocation, id);
  if (id !== undefined) return followRun(invocation, id).then(() => undefined);
  if (options.follow)
    throw new UsageError("--follow needs a run's or an issue's id: `muster fleet` lists those that are running.");
  const request = { ...(await repository()), job_id: options.issue, outcome: options.outcome, ...page(options) };
  return report(await client.call("FleetService/ListRuns", request), (answer, style) => {
    if (answer.runs.length > 0) return [runTable(answer.runs, style), nextPage(answer.next_page_token, style)];
    return options.issue || options.outcome ? "No such runs." : "No runs yet. `muster worker` takes ready work.";
  });
}
