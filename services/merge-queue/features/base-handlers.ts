import { createHash } from "node:crypto";
import { commitArgument, within } from "../../../libs/contracts/arguments.js";
import { JudgeBaseResponse, RecordCheckResponse, type RedBase } from "../../../libs/contracts/index.js";
import { Refusal } from "../../../libs/contracts/refusal.js";
import { type Call, systemContext } from "../../../libs/server/bus/call.js";
import { baseIssue } from "../model/base-issue.js";
import { decideBase, decideCheck } from "../model/decide-base.js";
import { QueueView } from "../store/queue-view.js";
import { type QueueContext, type QueueHandlers, readBranch, requireLiveRun } from "./context.js";

const MAX_COMMAND_LENGTH = 128;

/** The calls by which workers find out whether a change or its base is to blame. */
export function baseHandlers(context: QueueContext): QueueHandlers<"recordCheck" | "judgeBase"> {
  const { store } = context;
  const readCheck = (request: Readonly<Record<"branch" | "tree" | "command", string>>): typeof request => ({
    branch: readBranch(request.branch),
    tree: commitArgument("tree", request.tree),
    command: within("command", request.command, MAX_COMMAND_LENGTH),
  });

  return {
    async recordCheck({ lease, passed, is_base, log, ...request }, call) {
      const check = readCheck(request);
      const { run } = await requireLiveRun(context, lease, call);
      const checked = { ...check, run_id: run.id, job_id: run.job_id, passed, is_base, log };
      return store.command(call, RecordCheckResponse, async ({ view, append, now }) => {
        await append(...decideCheck(await view.check(check), checked, now));
        return {};
      });
    },

    async judgeBase({ lease, is_tip, labels, ...request }, call) {
      const [check, commit] = [readCheck(request), commitArgument("commit", request.commit)];
      const { run } = await requireLiveRun(context, lease, call);
      const question = { run_id: run.id, commit, tree: check.tree, is_tip };
      const answer = await store.command(call, JudgeBaseResponse, async ({ view, append, now }) => {
        const { state, events } = decideBase(await view.queue(check.branch), await view.check(check), question, now);
        await append(...events);
        return { state, issue_id: (await view.queue(check.branch)).red?.issue_id ?? "" };
      });
      if (answer.state !== "failed" || answer.issue_id) return answer;
      // If this process dies before the issue is filed, the next worker that asks files it.
      const view = new QueueView(store.db, call.repository.id);
      const { red } = await view.queue(check.branch);
      if (!red || red.issue_id) return { ...answer, issue_id: red?.issue_id ?? "" };
      const log = (await view.check({ ...check, tree: red.tree }))?.log ?? "";
      return { ...answer, issue_id: await fileIssue(context, call, { branch: check.branch, red, log, labels }) };
    },
  };
}

/**
 * Files the one issue of a failure. Its request id names the failure, so workers that ask at once get the same issue.
 * If they give other labels, only the first succeeds, and the others learn the id when they ask again.
 */
async function fileIssue(
  { store, tracker }: QueueContext,
  call: Call,
  { branch, red, log, labels }: Readonly<{ branch: string; red: RedBase; log: string; labels: string[] }>,
): Promise<string> {
  const request = { request_id: failureId(branch, red), fields: baseIssue(branch, red.commit, log), labels };
  const context = { ...systemContext(), repository: call.repository };
  const { issue } = await tracker.createIssue(request, { context }).catch((error: unknown) => {
    if (error instanceof Refusal && error.reason === "request_id_reused") return { issue: undefined };
    throw error;
  });
  if (!issue) return "";
  await store.systemCommand(call.repository, async ({ view, append }) => {
    const value = { branch, commit: red.commit, issue_id: issue.id, log };
    if ((await view.queue(branch)).red?.issue_id !== issue.id) await append({ $case: "base_issue_filed", value });
  });
  return issue.id;
}

function failureId(branch: string, { since }: RedBase): string {
  return `red-base-${createHash("sha256").update(`${branch} ${since}`).digest("hex")}`;
}
