import { z } from "zod";
import { ForgeError, unless } from "../../../libs/server/forge-api/forge-error.js";
import type { ForgeHttp } from "../../../libs/server/forge-api/forge-http.js";
import { withoutQuickActions } from "../model/forge/quick-actions.js";
import type { ThreadRef } from "../model/forge/thread.js";
import type { ForgeWrites } from "./forge.js";
import { findStatusPlace, readStatuses } from "./gitlab-checks.js";
import { projectPath, threadPath } from "./gitlab-paths.js";

const STATES = { pending: "pending", success: "success", failure: "failed" };

const numbered = z.object({ iid: z.int32() });
const mergeRequest = numbered.extend({ source_project_id: z.number().nullish(), target_project_id: z.number() });

const approvals = z.object({ approved_by: z.object({ user: z.object({ username: z.string() }) }).array() });

const HEAD_MOVED = "**Not approved:** the merge request has changed since this review.";
const APPROVAL_REFUSED =
  "**Not approved:** GitLab refused the approval. Check that the project's approval settings allow one from this account.";

export function gitlabWrites(http: ForgeHttp, whoAmI: () => Promise<string>): ForgeWrites {
  const hasApproved = async (thread: ThreadRef): Promise<boolean> => {
    const [{ approved_by }, self] = [await http.get(`${threadPath(thread)}/approvals`, approvals), await whoAmI()];
    return approved_by.some(({ user }) => user.username === self);
  };
  /** Returns the reason if the approval was not given. */
  const approve = async (thread: ThreadRef, sha: string): Promise<string | undefined> => {
    try {
      return void (await http.send(`${threadPath(thread)}/approve`, { method: "POST", body: { sha } }));
    } catch (error) {
      if (error instanceof ForgeError && error.status === 409) return HEAD_MOVED;
      // Any refused approval gets 401, also a repeated one. If the token really is bad, the next call throws.
      unless("bad_token", "forbidden")(error);
      return (await hasApproved(thread)) ? undefined : APPROVAL_REFUSED;
    }
  };
  const comment = async (thread: ThreadRef, body: string): Promise<string> => {
    await http.send(`${threadPath(thread)}/notes`, { method: "POST", body: { body: withoutQuickActions(body) } });
    return "";
  };
  return {
    async findPull(repository, source_branch) {
      const query = { state: "opened", source_branch };
      const open = await http.list(`${projectPath(repository)}/merge_requests`, mergeRequest, query);
      return open.find((request) => request.source_project_id === request.target_project_id)?.iid;
    },
    async openPull(repository, { head, base, title: plain, body: description, draft }) {
      const title = draft ? `Draft: ${plain}` : plain;
      const body = { source_branch: head, target_branch: base, title, description: withoutQuickActions(description) };
      return (await http.get(`${projectPath(repository)}/merge_requests`, numbered, { method: "POST", body })).iid;
    },
    comment,
    /** A review is posted as a note. The note comes last, because a retry takes it as proof that the review is done. */
    async review(thread, { commit: sha, verdict, text }) {
      // An approval stands until it is withdrawn, whatever a later note says.
      if (verdict === "request_changes" && (await hasApproved(thread)))
        await http.send(`${threadPath(thread)}/unapprove`, { method: "POST" }).catch(unless("missing"));
      const refusal = verdict === "approve" && (await approve(thread, sha));
      return comment(thread, refusal ? `${refusal}\n\n${text}` : text);
    },
    async hasStatus(thread, commit, { name, state, description }) {
      const statuses = await readStatuses(http, await findStatusPlace(http, thread, commit));
      const last = statuses.find((status) => status.name === name);
      // GitLab refuses to go from pending to pending.
      return last?.state === state && (state === "pending" || last.description === description);
    },
    async setStatus(thread, commit, { name, state, description }) {
      const { project, sha, ...place } = await findStatusPlace(http, thread, commit);
      const body = { ...place, name, state: STATES[state], description };
      await http.send(`${project}/statuses/${sha}`, { method: "POST", body });
    },
  };
}
