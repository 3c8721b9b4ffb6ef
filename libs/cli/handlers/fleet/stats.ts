import type { Json, JsonResponse } from "../../../client/json-methods.js";
import type { Statistics } from "../../../contracts/index.js";
import { costText } from "../../../domain/runs/cost.js";
import { CAUSES, durationText, groupCost, PHASES, rateText, wordsFor } from "../../../domain/runs/statistics.js";
import type { Invocation } from "../../framework/invocation.js";
import { type Lines, type Report, report } from "../../framework/report.js";
import { type PageOptions, page } from "../../options/common.js";
import type { Style } from "../../terminal/style.js";
import { table } from "../../terminal/table.js";
import { amount } from "../../views/runs.js";
import { count, nextPage, section } from "../../views/text.js";

type StatsOptions = PageOptions & Readonly<{ by?: string; since?: string }>;
type Figures = Json<Statistics>;

export async function stats({ client, options, repository }: Invocation<StatsOptions>): Promise<Report> {
  const { by = "", since } = options;
  const answer = await client.call("RunsService/GetStatistics", {
    ...(await repository()),
    by,
    since,
    ...page(options),
  });
  return report(answer, (shown, style) => [
    shown.catching_up && [style.yellow("The newest runs are not counted yet: ask again in a moment."), ""],
    describe(shown, by, style),
  ]);
}

function describe(answer: JsonResponse<"RunsService/GetStatistics">, by: string, style: Style): Lines {
  const { since, total, groups, next_page_token } = answer;
  if (!total || total.runs + total.landed === 0)
    return since ? `No run has ended since ${since}.` : "No run has ended yet.";
  const part = (heading: string, rows: string[][], headings?: string[]): Lines =>
    section(heading, table(rows, style, { indent: "  ", ...(headings && { headings }) }), style);
  const unpriced = total.unpriced_runs > 0 ? `, with no price for ${count(total.unpriced_runs, "run")}` : "";
  const facts = [
    ["Since", since],
    ["Landed", count(total.landed, "change")],
    ["At the first attempt", rateText(total.landed_at_first_attempt, total.landed)],
    ["Failed runs", rateText(total.failed_runs, total.runs)],
    ["Cost", `${costText(groupCost(total.cost_usd, total))}${unpriced}`],
    ...["Cost per change", "Tokens per change", "Ready to landed"].map((name, index) => [
      name,
      perChange(total)[index] ?? "",
    ]),
  ];
  // Weeks keep their order, with the newest first.
  const ordered = by === "week" ? groups : groups.toSorted((a, b) => b.landed - a.landed || b.runs - a.runs);
  const rows = ordered.map((group) => [
    group.name || "(none)",
    amount(group.landed),
    rateText(group.landed_at_first_attempt, group.landed),
    rateText(group.failed_runs, group.runs),
    costText(groupCost(group.cost_usd, group)),
    ...perChange(group),
    group.title,
  ]);
  const headings = [
    by.toUpperCase(),
    "LANDED",
    "FIRST ATTEMPT",
    "FAILED RUNS",
    "COST",
    "PER CHANGE",
    "TOKENS EACH",
    "TIME",
    "TITLE",
  ];
  return [
    table(
      facts.filter(([, value]) => value),
      style,
    ),
    part(`By ${by}`, rows, headings),
    nextPage(next_page_token, style),
    part(
      "Where the time went, for each change",
      total.phases.map(({ phase, ms }) => [wordsFor(PHASES, phase), durationText(ms)]),
    ),
    part(
      "Why runs failed",
      total.failures.map(({ cause, runs }) => [wordsFor(CAUSES, cause), rateText(runs, total.failed_runs)]),
    ),
    part(
      "Findings",
      total.findings.map(({ gate, major, moderate, minor, runs }) => [
        gate,
        ...[major, moderate, minor, runs].map(amount),
      ]),
      ["GATE", "MAJOR", "MODERATE", "MINOR", "IN RUNS"],
    ),
  ];
}

/** The cost, tokens and time for each landed change. */
function perChange(group: Figures): string[] {
  if (group.landed === 0) return ["", "", ""];
  const tokens = group.tokens > 0 ? amount(Math.round(group.tokens_per_landed ?? 0)) : "unknown";
  return [costText(groupCost(group.cost_usd_per_landed, group)), tokens, durationText(group.ms_to_land ?? 0)];
}
