import { sql } from "kysely";
import { z } from "zod";
import { oneOf } from "../../../../libs/contracts/arguments.js";
import {
  type GetFleetResponse,
  HeldIssue,
  type ListJobsRequest,
  type ListJobsResponse,
  type ListRunsRequest,
  type ListRunsResponse,
} from "../../../../libs/contracts/index.js";
import { pageLimit, readPageToken, toPage } from "../../../../libs/contracts/paging.js";
import { quote, Refusal } from "../../../../libs/contracts/refusal.js";
import { OUTCOMES, type Outcome } from "../../../../libs/domain/runs/outcomes.js";
import { REPLAN } from "../../../../libs/server/sql/compiler.js";
import { fleetOf, heldBack, spentOn } from "../../model/fleet/limits.js";
import type { JobListing } from "../../model/rows/fleet.js";
import type { IssueRow } from "../../model/rows/issue.js";
import type { Query } from "../../store/caches/reader.js";
import { readAt, type Snapshot } from "../../store/snapshot.js";
import type { TrackerStore } from "../../store/tracker-view.js";
import { claimedIssues } from "../claims/queries.js";
import type { FleetHandlers } from "../handlers.js";
import { newestRuns, requireJob, runningRuns, withLog } from "./queries.js";

const LISTED: readonly JobListing[] = ["stuck", "backing_off", "in_review"];

export function fleetReadHandlers(store: TrackerStore): FleetHandlers<"getRun" | "listRuns" | "listJobs" | "getFleet"> {
  return {
    getRun: ({ id }, call) =>
      readAt(store, call, "", async (snapshot) => {
        const row = await snapshot.runs.get(snapshot.key(id.trim()));
        if (row) return { run: withLog(row), job: (await snapshot.jobs.get(row.job_key))?.job };
        throw new Refusal("not_found", `There is no run ${quote(id)} in this repository: see "muster runs".`, { id });
      }),
    listRuns: (request, call) => readAt(store, call, "", (snapshot) => listRuns(snapshot, request)),
    listJobs: (request, call) => readAt(store, call, "", (snapshot) => listJobs(snapshot, request)),
    getFleet: (_request, call) => readAt(store, call, "", (snapshot) => getFleet(snapshot, Date.now())),
  };
}

async function listRuns(snapshot: Snapshot, request: ListRunsRequest): Promise<ListRunsResponse> {
  const outcome = oneOf("outcome", request.outcome, ["", ...OUTCOMES]);
  const [limit, before] = [pageLimit(request.limit), readPageToken(request.page_token, z.int())];
  const job = request.job_id ? await requireJob(snapshot, request.job_id) : undefined;
  const rows = await newestRuns(snapshot)
    .select(["position", "run"])
    .where("position", "<", before ?? snapshot.position + 1)
    .$if(job !== undefined, (query) => query.where("job_key", "=", job?.key ?? ""))
    .$if(outcome !== "", (query) => query.where("outcome", "=", outcome as Outcome))
    .limit(limit + 1)
    .modifyEnd(REPLAN)
    .execute();
  const { page, next_page_token } = toPage(rows, limit, ({ position }) => position);
  return { runs: page.map(({ run }) => run), next_page_token };
}

function listedJobs(snapshot: Snapshot): Query<"jobs"> {
  return snapshot.inRepository("jobs").where("listed_as", "is not", null);
}

async function listJobs(snapshot: Snapshot, request: ListJobsRequest): Promise<ListJobsResponse> {
  const [state, limit] = [oneOf("state", request.state, ["", ...LISTED]), pageLimit(request.limit)];
  const rows = await listedJobs(snapshot)
    .select(["key", "job"])
    .where("listed_as", "in", state ? [state] : LISTED)
    .where("key", ">", readPageToken(request.page_token, z.string()) ?? "")
    .orderBy("key")
    .limit(limit + 1)
    .execute();
  const { page, next_page_token } = toPage(rows, limit, ({ key }) => key);
  return { jobs: page.map(({ job }) => job), next_page_token };
}

async function getFleet(snapshot: Snapshot, now: number): Promise<GetFleetResponse> {
  const repository = await snapshot.repository();
  const fleet = fleetOf(repository);
  const running = await runningRuns(snapshot).select(["run", "lease_hash"]).execute();
  const runIds = new Map(running.map(({ lease_hash, run }) => [lease_hash, run.id]));
  const toHeldIssue = ({ id, title, lease }: IssueRow): HeldIssue =>
    HeldIssue.fromPartial({ ...lease, issue_id: id, title, run_id: runIds.get(lease?.hash ?? "") });
  const counts = await listedJobs(snapshot)
    .select(["listed_as", sql<number>`count(*)::int`.as("count")])
    .groupBy("listed_as")
    .execute();
  const count = (state: JobListing): number => counts.find(({ listed_as }) => listed_as === state)?.count ?? 0;
  return {
    pause: fleet.pause ?? undefined,
    limits: fleet.limits,
    spent_today: spentOn(fleet, now),
    held_back: heldBack(fleet, now),
    running: running.map(({ run }) => run).reverse(),
    claims: (await claimedIssues(snapshot)).map(toHeldIssue),
    ready: repository.ready,
    stuck: count("stuck"),
    backing_off: count("backing_off"),
    in_review: count("in_review"),
    runner_outages: [...(fleet.outages ?? [])],
  };
}
