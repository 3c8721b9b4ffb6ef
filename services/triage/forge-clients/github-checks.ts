import { z } from "zod";
import { unless } from "../../../libs/server/forge-api/forge-error.js";
import type { ForgeHttp } from "../../../libs/server/forge-api/forge-http.js";
import type { Check, ThreadRef } from "../model/forge/thread.js";
import { text, time } from "./fields.js";
import { type ForgeChecks, LOG_TAIL_BYTES } from "./forge.js";
import { readStatuses, stateOf } from "./issue-api-checks.js";

const checkRun = z.object({
  ...{ id: z.number(), name: text, conclusion: text, html_url: text, completed_at: time },
  output: z.object({ title: text, summary: text, text }),
  app: z.object({ slug: text }).nullish(),
});

const workflowRun = z.object({ id: z.number(), workflow_id: z.number(), conclusion: text });
const job = z.object({ id: z.number(), name: text, conclusion: text, html_url: text, completed_at: time });
const gitRef = z.object({ ref: text, object: z.object({ sha: text }) });

const mergeGroup = z.object({
  action: z.literal("checks_requested"),
  repository: z.object({ full_name: z.string() }),
  merge_group: z.object({ head_ref: text }),
});

export function githubChecks(http: ForgeHttp): ForgeChecks {
  return {
    async read({ repository, pull: { head_commit } }) {
      // A fine-grained token cannot be given the permission for check runs, but it can read the jobs of Actions.
      const runs =
        (await readCheckRuns(http, repository, head_commit).catch(unless("forbidden", "missing"))) ??
        (await readFailedJobs(http, repository, head_commit).catch(unless("forbidden", "missing")));
      return [...(await readStatuses(http, repository, head_commit)), ...(runs ?? [])];
    },
    async readLog({ repository }, { jobId }) {
      const path = `/repos/${repository}/actions/jobs/${jobId}/logs`;
      return jobId ? (await http.send(path, { tailBytes: LOG_TAIL_BYTES })).text : "";
    },
    /** The merge queue tests each pull request on a branch of its own, which is named after it. */
    async findStatusTargets({ repository, number, pull }) {
      const prefix = `gh-readonly-queue/${pull.base_branch}/pr-${number}-`.split("/").map(encodeURIComponent).join("/");
      const path = `/repos/${repository}/git/matching-refs/heads/${prefix}`;
      const refs = await http.get(path, gitRef.array()).catch(unless("missing"));
      return (refs ?? []).map(({ object }) => object.sha);
    },
  };
}

async function readCheckRuns(http: ForgeHttp, repository: string, commit: string): Promise<Check[]> {
  const runs = await http.listIn(`/repos/${repository}/commits/${commit}/check-runs`, "check_runs", checkRun);
  return runs.map(({ id, name, conclusion, html_url: url, completed_at: time, output, app }) => {
    const description = [output.title, output.summary, output.text].filter(Boolean).join("\n");
    return {
      name,
      description,
      url,
      time,
      state: stateOf(conclusion),
      jobId: app?.slug === "github-actions" ? id : undefined,
    };
  });
}

async function readFailedJobs(http: ForgeHttp, repository: string, head_sha: string): Promise<Check[]> {
  const path = `/repos/${repository}/actions/runs`;
  const runs = (await http.listIn(path, "workflow_runs", workflowRun, { head_sha })).sort((a, b) => a.id - b.id);
  const checks: Check[] = [];
  for (const { id, conclusion } of new Map(runs.map((run) => [run.workflow_id, run])).values()) {
    if (stateOf(conclusion) !== "failure") continue;
    for (const one of await http.listIn(`${path}/${id}/jobs`, "jobs", job)) {
      const { id: jobId, name, html_url: url, completed_at: time } = one;
      checks.push({ name, description: "", url, time, state: stateOf(one.conclusion), jobId });
    }
  }
  return checks;
}

/** Returns the pull request that a `merge_group` webhook asks checks for. */
export function threadOfMergeGroup(payload: unknown): ThreadRef | undefined {
  const { data } = mergeGroup.safeParse(payload);
  const number = Number(/\/pr-(\d{1,9})-\w+$/.exec(data?.merge_group.head_ref ?? "")?.[1]);
  return data && number ? { repository: data.repository.full_name.toLowerCase(), number, isPr: true } : undefined;
}
