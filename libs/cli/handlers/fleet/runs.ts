import type { Invocation } from "../../framework/invocation.js";
import { type Report, report } from "../../framework/report.js";
import { type PageOptions, page } from "../../options/common.js";
import { runDetails, runTable } from "../../views/runs.js";
import { indented, nextPage, section } from "../../views/text.js";

type RunsOptions = PageOptions & Readonly<{ issue?: string; outcome?: string }>;

export async function runs({ args: [id], client, options, repository }: Invocation<RunsOptions>): Promise<Report> {
  if (id !== undefined) {
    const answer = await client.call("FleetService/GetRun", { ...(await repository()), id });
    return report(
      answer,
      ({ run }, style) =>
        run && [
          runDetails(run, style),
          section("Summary", indented(run.summary, style), style),
          section("The end of its log", indented(run.log, style), style),
        ],
    );
  }
  const request = { ...(await repository()), job_id: options.issue, outcome: options.outcome, ...page(options) };
  return report(await client.call("FleetService/ListRuns", request), (answer, style) => {
    if (answer.runs.length > 0) return [runTable(answer.runs, style), nextPage(answer.next_page_token, style)];
    return options.issue || options.outcome ? "No such runs." : "No runs yet. `muster worker` takes ready work.";
  });
}
