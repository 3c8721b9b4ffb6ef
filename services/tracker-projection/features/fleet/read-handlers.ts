import { sql } from "kysely";
import { z } from "zod";
import { oneOf } from "../../../../libs/contracts/arguments.js";
import type {
  GetFleetResponse,
  HeldIssue,
  ListJobsRequest,
  ListJobsResponse,
  ListRunsRequest,
  ListRunsResponse,
} from "../../../../libs/contracts/index.js";
import { pageLimit, readPageToken, toPage } from "../../../../libs/contracts/paging.js";
import { quote, Refusal } from "../../../../libs/contracts/refusal.js";
import { OUTCOMES } from "../../../../libs/domain/runs/outcomes.js";
import { REPLAN } from "../../../../libs/server/sql/compiler.js";
import { fleetOf, heldBack, spentOn } from "../../model/fleet/limits.js";
import type { Query } from "../../store/reader.js";
import { readAt, type Snapshot } from "../../store/snapshot.js";
import type { IssueRow } from "../../store/tables.js";
import type { TrackerStore } from "../../store/tracker-view.js";
import { claimedIssues } from "../claims/queries.js";
import type { FleetHandlers } from "../handlers.js";
import { newestRuns, requireJob, withLog } from "./queries.js";

const LISTED = ["stuck", "backing_off", "in_review"];

export function fleetReadHandlers(store: TrackerStore): FleetHandlers<"getRun" | "listRuns" | "listJobs" | "getFleet"> {
  return {
    getRun: ({ id }, call) =>
      readAt(store, call, "", async (snapshot) => {
        const row = await snapshot.runs.get(snapshot.key(id.trim()));
        if (row) return { run: withLog(row) };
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
    .$if(outcome !== "", (query) => query.where("outcome", "=", outcome))
    .limit(limit + 1)
    .modifyEnd(REPLAN)
    .execute();
  const { page, next_page_token } = toPage(rows, limit, ({ position }) => position);
  return { runs: page.map(({ run }) => run), next_page_token };
}

function listedJobs(snapshot: Snapshot): Query<"jobs"> {
  return snapshot.reader
    .from("jobs")
    .where("repository_id", "=", snapshot.repositoryId)
    .where("listed_as", "is not", null);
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
  const running = await newestRuns(snapshot)
    .select(["run", "lease_hash"])
    .where(sql<boolean>`outcome = 'running'`)
    .execute();
  const runIds = new Map(running.map(({ lease_hash, run }) => [lease_hash, run.id]));
  const held = ({ id: issue_id, title, lease }: IssueRow): HeldIssue[] =>
    lease
      ? [
          {
            issue_id,
            title,
            account: lease.account,
            agent: lease.agent,
            expires_at: lease.expires_at,
            run_id: runIds.get(lease.hash) ?? "",
          },
        ]
      : [];
  const counts = await listedJobs(snapshot)
    .select(["listed_as", sql<number>`count(*)::int`.as("count")])
    .groupBy("listed_as")
    .execute();
  const count = (state: string): number => counts.find(({ listed_as }) => listed_as === state)?.count ?? 0;
  return {
    pause: fleet.pause ?? undefined,
    limits: fleet.limits,
    spent_today: spentOn(fleet, now),
    held_back: heldBack(fleet, now),
    running: running.map(({ run }) => run).reverse(),
    claims: (await claimedIssues(snapshot)).flatMap(held),
    ready: repository.ready,
    stuck: count("stuck"),
    backing_off: count("backing_off"),
    in_review: count("in_review"),
    runner_outages: [...(fleet.outages ?? [])],
  };
}
