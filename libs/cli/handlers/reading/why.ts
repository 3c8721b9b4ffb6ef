import { hasCategory } from "../../../domain/issues/vocabulary.js";
import { costText, totalCost } from "../../../domain/runs/cost.js";
import type { Invocation } from "../../framework/invocation.js";
import { type Report, report } from "../../framework/report.js";
import type { RefOption } from "../../options/common.js";
import { descendantLines } from "../../views/descendants.js";
import { historyLines } from "../../views/history.js";
import { runDetails } from "../../views/runs.js";
import { section } from "../../views/text.js";
import { treeLines } from "../../views/tree.js";

export async function why({ args, client, options, repository }: Invocation<RefOption>): Promise<Report> {
  const request = { ...(await repository()), id: args[0], ref: options.ref };
  const answer = await client.call("TrackerService/ExplainIssue", request);
  return report(answer, ({ issue, ready, reasons, blockers, blockers_truncated, root_blockers, ...past }, style) => {
    const roots = root_blockers.map((root) => ({ ...root, depth: 0 }));
    const showsRoots = blockers_truncated || blockers.some(({ depth }) => depth > 0);
    const isClosed = hasCategory(issue, "closed");
    const stateLabel = isClosed ? "closed" : ready ? style.green("ready") : style.red("not ready");
    return [
      issue && `${style.id(issue.id)} is ${stateLabel}: ${issue.title}`,
      // A closed issue's only reason is that it is closed.
      !isClosed && reasons.map((reason) => `  ${reason}`),
      section("Blocked by", treeLines(blockers, style), style),
      blockers_truncated && style.dim("  There are more: `muster graph ID` draws all of them."),
      showsRoots && section("Start with", treeLines(roots, style), style),
      section("How it got here", historyLines(past.story, style, { indent: "  " }), style),
      section(
        "Its runs",
        past.runs.map((run) => runDetails(run, style, "  ")),
        style,
      ),
      past.descendants
        ? descendantLines(past.descendants, past.runs, style)
        : past.runs.length > 0 && ["", `Cost of these runs: ${costText(totalCost(past.runs))}`],
    ];
  });
}
