import assert from "node:assert/strict";
import { type EventBody, eventType } from "../../libs/contracts/event-body.js";
import { Event } from "../../libs/contracts/index.js";
import { DIMENSIONS } from "../../libs/domain/runs/statistics.js";
import { createLogger } from "../../libs/server/runtime/logger.js";
import { openDatabase } from "../../libs/server/sql/database.js";
import { projectStatistics } from "../../services/runs/store/project-statistics.js";
import type { StatisticsTables } from "../../services/runs/store/statistics-tables.js";
import { startStack } from "../support/stack.js";
import { atMost, medians, printTable, type Suite, timed } from "./measure.js";

const SIZES = [1_000, 100_000];
const YEAR_MS = 365 * 86_400_000;
const ISSUES_PER_EPIC = 15;
const EVENTS_PER_PAGE = 10_000;
const ROUNDS = 50;

export const statistics: Suite = {
  name: "statistics",
  about: "GetStatistics over a year with 100,000 runs, against a year with 1,000",
  async run() {
    // Each size has its own stack, so that the small one does not read the large one's indexes.
    const stacks = [];
    try {
      const readers = [];
      for (const size of SIZES) {
        const stack = await startStack({ services: ["tracker-projection", "runs"] });
        stacks.push(stack);
        const repository = await stack.newRepository();
        const { id } = (await stack.call("AccessService/GetRepository", repository)).repository;
        const ms = await timed(() => fill(stack.databaseUrl("runs"), id, size));
        console.error(`Counted ${size.toLocaleString("en")} runs in ${(ms / 1000).toFixed(1)} s.`);
        const read = (request: object) => stack.call("RunsService/GetStatistics", { ...repository, ...request });
        const { total } = await read({});
        assert.deepEqual([total.runs, total.landed, total.cost_usd], [size, size * 0.75, size * 0.25]);
        readers.push(read);
      }
      const rows = [];
      for (const since of ["", "100d"]) {
        for (const by of ["", ...DIMENSIONS]) {
          const [small, large] = await medians(
            readers.map((read) => () => read({ by, since })),
            ROUNDS,
          );
          const name = [by ? `--by ${by}` : "The total", since && `--since ${since}`].filter(Boolean).join(" ");
          rows.push([name, small, large, ...atMost(large / small, 2)]);
        }
      }
      printTable(["Median ms", "1,000 runs", "100,000 runs", "Ratio", "Target"], rows);
    } finally {
      for (const stack of stacks) await stack.stop();
    }
  },
};

/** Gives made-up events straight to the projection, because a year of history cannot be made through the API. */
async function fill(url: string, repositoryId: string, runs: number): Promise<void> {
  const db = openDatabase<StatisticsTables>({ url, schema: "runs", logger: createLogger("error") });
  const start = Date.now() - YEAR_MS;
  let page: Event[] = [];
  for (let run = 0; run < runs; run++) {
    for (const [index, body] of eventsOfRun(run).entries()) {
      const time = new Date(start + Math.floor((run * YEAR_MS) / runs) + index * 1_000);
      page.push(Event.fromPartial({ type: eventType(body), time, body }));
    }
    if (page.length < EVENTS_PER_PAGE && run < runs - 1) continue;
    await projectStatistics(db, repositoryId, page);
    page = [];
  }
  await db.destroy();
}

/** Every fourth run fails, and the next lands its issue. Epics grow in number with the runs. */
function eventsOfRun(run: number): EventBody[] {
  const issue = run - Math.ceil(run / 4);
  const [run_id, issue_id, epic] = [`r-${run}`, `b-${issue}`, `epic-${Math.floor(issue / ISSUES_PER_EPIC)}`];
  const [fails, isRetry] = [run % 4 === 0, run % 4 === 1];
  const fields = { title: "Work", status: "open", issue_type: ["task", "bug", "feature"][issue % 3] };
  const findings = run % 5 === 0 ? [{ gate: "standards", severity: "MODERATE" }] : [];
  const report = { step: "implement", model: `model-${run % 5}`, input_tokens: 50_000, cost_usd: 0.25, findings };
  const events = [
    !isRetry &&
      issue % ISSUES_PER_EPIC === 0 && [
        "issue_created",
        { issue_id: epic, fields: { title: "Goal", issue_type: "epic" } },
      ],
    !isRetry && ["issue_created", { issue_id, fields, labels: [`area-${issue % 11}`] }],
    !isRetry && ["edge_added", { edge: { issue_id, depends_on_id: epic, type: "parent-child" } }],
    ["run_started", { run_id, issue_id, job_id: issue_id, role: "implementer", runner: `runner-${run % 3}` }],
    ["run_reported", { run_id, report }],
    [
      "run_finished",
      { run_id, issue_id, outcome: fails ? "failed" : "landed", summary: fails ? "The check failed." : "" },
    ],
  ];
  return events.flatMap((event) => (event ? ({ $case: event[0], value: event[1] } as EventBody) : []));
}
