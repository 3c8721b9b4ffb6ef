import { z } from "zod";
import { unless } from "../../../libs/server/forge-api/forge-error.js";
import type { ForgeHttp } from "../../../libs/server/forge-api/forge-http.js";
import type { Check } from "../model/forge/thread.js";
import { text } from "./fields.js";
import { type ForgeChecks, LOG_TAIL_BYTES } from "./forge.js";
import { readStatuses } from "./issue-api-checks.js";

const job = z.object({ id: z.number(), name: text, head_sha: text });

type Job = z.infer<typeof job>;

/** The address of a status that Gitea Actions has set. */
const ACTIONS_JOB = /\/actions\/runs\/(\d+)\/jobs\/\d+$/;

export function giteaChecks(http: ForgeHttp): ForgeChecks {
  return {
    read: ({ repository, pull }) => readStatuses(http, repository, pull.head_commit),
    async readLog({ repository, pull }, check) {
      const id = await findJob(http, `/repos/${repository}/actions`, pull.head_commit, check);
      const path = `/repos/${repository}/actions/jobs/${id}/logs`;
      return id ? (await http.send(path, { tailBytes: LOG_TAIL_BYTES })).text : "";
    },
    findStatusTargets: async () => [],
  };
}

/**
 * In Gitea 1.25 the address has the run's number in its repository, and the API wants its id on the whole server. If
 * they differ, the job is found in the list of all jobs, which only an owner may read.
 */
async function findJob(http: ForgeHttp, actions: string, commit: string, check: Check): Promise<number | undefined> {
  const run = ACTIONS_JOB.exec(check.url)?.[1];
  if (!run) return undefined;
  // The status is named `WORKFLOW / JOB (EVENT)`.
  const isWanted = ({ name, head_sha }: Job): boolean => head_sha === commit && check.name.includes(` / ${name} (`);
  const ofRun = await http.listIn(`${actions}/runs/${run}/jobs`, "jobs", job).catch(unless("missing"));
  return (ofRun?.find(isWanted) ?? (await readFailedJobs(http, actions)).find(isWanted))?.id;
}

/** Returns the latest failed jobs, newest first. The list has no filter by commit, so both of its ends are read. */
async function readFailedJobs(http: ForgeHttp, actions: string): Promise<Job[]> {
  const listing = z.object({ total_count: z.number(), jobs: job.array().nullish() });
  const limit = 50;
  const read = (page: number): Promise<z.infer<typeof listing>> =>
    http.get(`${actions}/jobs`, listing, { query: { status: "failure", limit, page } });
  const { total_count, jobs } = await read(1);
  const found = jobs ?? [];
  const lastPage = Math.ceil(total_count / (found.length || limit));
  for (const page of [lastPage - 1, lastPage]) if (page > 1) found.push(...((await read(page)).jobs ?? []));
  return found.sort((a, b) => b.id - a.id);
}
