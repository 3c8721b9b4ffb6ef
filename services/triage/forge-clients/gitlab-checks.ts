import { z } from "zod";
import { unless } from "../../../libs/server/forge-api/forge-error.js";
import type { ForgeHttp } from "../../../libs/server/forge-api/forge-http.js";
import { type Check, REVIEW_STATUS, type ThreadRef } from "../model/forge/thread.js";
import { text, time } from "./fields.js";
import { type CommitRef, type ForgeChecks, LOG_TAIL_BYTES } from "./forge.js";
import { projectPath, threadPath } from "./gitlab-paths.js";

const mergeRequest = z.object({
  source_branch: text,
  source_project_id: z.number().nullish(),
  target_project_id: z.number().nullish(),
  head_pipeline: z.object({ id: z.number(), project_id: z.number().nullish(), sha: text, ref: text }).nullish(),
});

/** GitLab lists its own jobs among a commit's statuses, under the jobs' ids. */
const status = z.object({
  ...{ id: z.number().default(0), name: text, status: text, description: text, target_url: text },
  ...{ allow_failure: z.boolean().nullish(), created_at: time, finished_at: time },
});

const failedPipeline = z.object({
  object_kind: z.literal("pipeline"),
  project: z.object({ path_with_namespace: z.string() }),
  object_attributes: z.object({ status: z.literal("failed"), sha: text }),
});

/** Where a commit's statuses count for a merge request. */
interface StatusPlace {
  readonly project: string;
  readonly sha: string;
  readonly ref: string;
  /** Undefined while the merge request has no pipeline for the commit. */
  readonly pipeline_id?: number;
}

export function gitlabChecks(http: ForgeHttp): ForgeChecks {
  return {
    read: async (thread) => readStatuses(http, await findStatusPlace(http, thread, thread.pull.head_commit)),
    async readLog({ repository }, { jobId }) {
      const path = `${projectPath(repository)}/jobs/${jobId}/trace`;
      // A status from outside GitLab has no trace.
      return (await http.send(path, { tailBytes: LOG_TAIL_BYTES }).catch(unless("missing")))?.text ?? "";
    },
    /** A pipeline that began after the status was set lacks it. */
    async findStatusTargets(thread) {
      const place = await findStatusPlace(http, thread, thread.pull.head_commit);
      const isLacking =
        place.pipeline_id && !(await readStatuses(http, place)).some(({ name }) => name === REVIEW_STATUS);
      return isLacking ? [thread.pull.head_commit] : [];
    },
  };
}

/** Only the merge request's own pipeline blocks a merge. With merged results, it runs on a merge of the commit. */
export async function findStatusPlace(http: ForgeHttp, thread: ThreadRef, commit: string): Promise<StatusPlace> {
  const project = projectPath(thread.repository);
  const { head_pipeline: pipeline, source_branch, ...ids } = await http.get(threadPath(thread), mergeRequest);
  const parentsOf = async (sha: string): Promise<string[]> => {
    const path = `${project}/repository/commits/${sha}`;
    return (await http.get(path, z.object({ parent_ids: text.array() })).catch(unless("missing")))?.parent_ids ?? [];
  };
  // A fork's pipeline is in a project that Muster does not write to.
  const isHere = pipeline && (pipeline.project_id ?? ids.target_project_id) === ids.target_project_id;
  const isMerge = isHere && /^refs\/merge-requests\/\d+\/(merge|train)$/.test(pipeline.ref);
  if (isHere && (pipeline.sha === commit || (isMerge && (await parentsOf(pipeline.sha)).slice(1).includes(commit))))
    return { project, sha: pipeline.sha, ref: pipeline.ref, pipeline_id: pipeline.id };
  const isFork = ids.source_project_id !== ids.target_project_id;
  return { project, sha: commit, ref: isFork ? `refs/merge-requests/${thread.number}/head` : source_branch };
}

/** Returns the newest status of each name. */
export async function readStatuses(http: ForgeHttp, { project, sha, ref, pipeline_id }: StatusPlace): Promise<Check[]> {
  const query = { ref, ...(pipeline_id && { pipeline_id }) };
  const all = (await http.list(`${project}/repository/commits/${sha}/statuses`, status, query)).sort(
    (a, b) => a.id - b.id,
  );
  return [...new Map(all.map((one) => [one.name, one])).values()].map((one): Check => {
    const { id: jobId, name, description, target_url: url } = one;
    const hasFailed = one.status === "failed" && !one.allow_failure;
    const state = hasFailed ? "failure" : one.status === "success" ? "success" : "pending";
    return { name, description, url, state, jobId, time: one.finished_at || one.created_at };
  });
}

export function failureOfWebhook(payload: unknown): CommitRef | undefined {
  const { data } = failedPipeline.safeParse(payload);
  return data && { repository: data.project.path_with_namespace.toLowerCase(), commit: data.object_attributes.sha };
}
