/** The writes of GitHub's API that Gitea has copied. */
import { z } from "zod";
import type { ForgeHttp } from "../../../libs/server/forge-api/forge-http.js";
import { text } from "./fields.js";
import type { ForgeWrites, NewPull } from "./forge.js";
import { isFromFork, pullBranches } from "./issue-api.js";
import { readStatuses } from "./issue-api-checks.js";

const numbered = z.object({ number: z.int32() });

/** The writes in which GitHub and Gitea differ. */
interface Differences {
  /** The review event that approves. Gitea leaves a review pending if it is sent GitHub's `APPROVE`. */
  readonly approval: "APPROVE" | "APPROVED";
  asDraft(pull: Omit<NewPull, "draft">): object;
}

export function issueApiWrites(http: ForgeHttp, { approval, asDraft }: Differences): ForgeWrites {
  const events = { approve: approval, request_changes: "REQUEST_CHANGES", comment: "COMMENT" };
  const post = async (path: string, body: object): Promise<string> =>
    (await http.get(path, z.object({ html_url: text }), { method: "POST", body })).html_url;
  return {
    async findPull(repository, head) {
      // Gitea ignores the `head` filter, so the results are filtered again.
      const query = { state: "open", head: `${repository.split("/")[0]}:${head}` };
      const open = await http.list(`/repos/${repository}/pulls`, pullBranches.extend(numbered.shape), query);
      return open.find((pull) => pull.head.ref === head && !isFromFork(pull))?.number;
    },
    async openPull(repository, { draft, ...pull }) {
      const body = draft ? asDraft(pull) : pull;
      return (await http.get(`/repos/${repository}/pulls`, numbered, { method: "POST", body })).number;
    },
    comment: ({ repository, number }, body) => post(`/repos/${repository}/issues/${number}/comments`, { body }),
    review: ({ repository, number }, { commit, verdict, text: body }) =>
      post(`/repos/${repository}/pulls/${number}/reviews`, { commit_id: commit, event: events[verdict], body }),
    async hasStatus({ repository }, commit, { name, state, description }) {
      const last = (await readStatuses(http, repository, commit)).find((status) => status.name === name);
      return last?.state === state && last.description === description;
    },
    async setStatus({ repository }, commit, { name, state, description }) {
      await post(`/repos/${repository}/statuses/${commit}`, { context: name, state, description });
    },
  };
}
