import type { Json } from "../../client/json-methods.js";
import type { Descendants, Run } from "../../contracts/index.js";
import { costText, totalCost } from "../../domain/runs/cost.js";
import type { Lines } from "../framework/report.js";
import type { Style } from "../terminal/style.js";
import { amount, runDetails } from "./runs.js";
import { count, section } from "./text.js";

/** Tells what became of each issue below an epic, and what the runs of all of them and of the epic have used. */
export function descendantLines(
  { issues, truncated }: Json<Descendants>,
  own: readonly Json<Run>[],
  style: Style,
): Lines {
  const stories = issues.map(({ issue, status, runs }) => [
    `  ${style.id(issue?.id ?? "")} is ${status}: ${issue?.title}`,
    runs.map((run) => runDetails(run, style, "    ")),
  ]);
  const runs = [...own, ...issues.flatMap((child) => child.runs)];
  return [
    section("Its children", stories, style),
    truncated && style.dim("  There are more, which are not counted below."),
    runs.length > 0 && ["", `${style.bold("In all:")} ${totalOf(runs)}`],
  ];
}

function totalOf(runs: readonly Json<Run>[]): string {
  const tokens = runs.reduce((sum, run) => sum + run.input_tokens + run.output_tokens, 0);
  const price = `cost ${costText(totalCost(runs))}`;
  return [count(runs.length, "run"), tokens > 0 && `${amount(tokens)} tokens`, price].filter(Boolean).join(", ");
}
