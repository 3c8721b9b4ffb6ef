/** The commit statuses of GitHub's API, which Gitea has copied. */
import { z } from "zod";
import type { ForgeHttp } from "../../../libs/server/forge-api/forge-http.js";
import type { Check } from "../model/forge/thread.js";
import { text, time } from "./fields.js";
import type { CommitRef } from "./forge.js";

/** GitHub names the field `state`, and Gitea names it `status`. */
const status = z.object({
  ...{ context: text, description: text, target_url: text, updated_at: time },
  ...{ state: text, status: text },
});

const run = z.object({ head_sha: text, conclusion: text }).optional();
const webhook = z.object({
  repository: z.object({ full_name: z.string() }),
  sha: text,
  state: text,
  check_run: run,
  check_suite: run,
  workflow_run: run,
  workflow_job: run,
});

const FAILURES = ["failure", "error", "timed_out", "startup_failure"];

/** Takes the state of a status, or the conclusion of a check run. */
export function stateOf(word: string): Check["state"] {
  return word === "success" ? word : FAILURES.includes(word) ? "failure" : "pending";
}

/** Returns the newest status of each name. */
export async function readStatuses(http: ForgeHttp, repository: string, commit: string): Promise<Check[]> {
  const statuses = await http.listIn(`/repos/${repository}/commits/${commit}/status`, "statuses", status);
  return statuses.map(({ context: name, description, target_url: url, updated_at: time, state, status }) => {
    return { name, description, url, time, state: stateOf(state || status) };
  });
}

export function failureOfWebhook(payload: unknown): CommitRef | undefined {
  const { data } = webhook.safeParse(payload);
  if (!data) return undefined;
  const run = data.check_run ?? data.check_suite ?? data.workflow_run ?? data.workflow_job;
  const [commit, state] = run ? [run.head_sha, run.conclusion] : [data.sha, data.state];
  return stateOf(state) === "failure" ? { repository: data.repository.full_name.toLowerCase(), commit } : undefined;
}
