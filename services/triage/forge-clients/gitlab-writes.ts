import { z } from "zod";
import { unless } from "../../../libs/server/forge-api/forge-error.js";
import type { ForgeHttp } from "../../../libs/server/forge-api/forge-http.js";
import type { ThreadRef } from "../model/forge/thread.js";
import type { ForgeWrites } from "./forge.js";
import { findStatusPlace, readStatuses } from "./gitlab-checks.js";
import { projectPath, threadPath } from "./gitlab-paths.js";

const STATES = { pending: "pending", success: "success", failure: "failed" };

const numbered = z.object({ iid: z.int32() });
const mergeRequest = numbered.extend({ source_project_id: z.number().nullish(), target_project_id: z.number() });

export function gitlabWrites(http: ForgeHttp): ForgeWrites {
  const comment = async (thread: ThreadRef, body: string): Promise<string> => {
    await http.send(`${threadPath(thread)}/notes`, { method: "POST", body: { body: withoutCommands(body) } });
    return "";
  };
  return {
    async findPull(repository, source_branch) {
      const query = { state: "opened", source_branch };
      const open = await http.list(`${projectPath(repository)}/merge_requests`, mergeRequest, query);
      return open.find((request) => request.source_project_id === request.target_project_id)?.iid;
    },
    async openPull(repository, { head, base, title, body: description }) {
      const body = { source_branch: head, target_branch: base, title, description: withoutCommands(description) };
      return (await http.get(`${projectPath(repository)}/merge_requests`, numbered, { method: "POST", body })).iid;
    },
    comment,
    /** A review is posted as a note. The note comes last, because a retry takes it as proof that the review is done. */
    async review(thread, { commit: sha, verdict, text }) {
      // GitLab returns 401 for a repeated approval. If the token really is bad, posting the note fails too.
      if (verdict === "approve")
        await http.send(`${threadPath(thread)}/approve`, { method: "POST", body: { sha } }).catch(unless("bad_token"));
      return comment(thread, text);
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

/** GitLab runs a line such as `/merge` as a command. Escaping the slash stops that, and looks the same. */
function withoutCommands(markdown: string): string {
  return markdown.replace(/^([^\S\n]*)\/(?=\w+(\s|$))/gm, "$1\\/");
}
