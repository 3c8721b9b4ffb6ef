import { commitArgument, within } from "../../../libs/contracts/arguments.js";
import { JudgeBaseResponse, RecordCheckResponse } from "../../../libs/contracts/index.js";
import { decideBase, decideCheck } from "../model/decide-base.js";
import { QueueView } from "../store/queue-view.js";
import { closeIssues, fileIssue, isClosed } from "./base-issues.js";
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

    async judgeBase({ lease, is_tip, max_pass_age_ms, labels, issue_type, assignee, ...request }, call) {
      const [check, commit] = [readCheck(request), commitArgument("commit", request.commit)];
      const { run } = await requireLiveRun(context, lease, call);
      const before = (await new QueueView(store.db, call.repository.id).queue(check.branch)).red;
      const isIssueClosed = before && before.commit !== commit && (await isClosed(context, call, before.issue_id));
      const question = { run_id: run.id, commit, tree: check.tree, is_tip, max_pass_age_ms };
      const answer = await store.command(call, JudgeBaseResponse, async ({ view, append, now }) => {
        const queue = await view.queue(check.branch);
        const asked = {
          ...question,
          isIssueClosed: isIssueClosed === true && queue.red?.issue_id === before?.issue_id,
        };
        const { state, events } = decideBase(queue, await view.check(check), asked, now);
        await append(...events);
        return { state, issue_id: (await view.queue(check.branch)).red?.issue_id ?? "" };
      });
      const view = new QueueView(store.db, call.repository.id);
      const queue = await view.queue(check.branch);
      // The caller's own job may be one of these issues, and its agent should then not start.
      await closeIssues(context, call.repository, queue);
      if (answer.state !== "failed") return answer;
      // If this process dies before the issue is filed, the next worker that asks files it.
      const { red } = queue;
      if (!red || red.issue_id) return { ...answer, issue_id: red?.issue_id ?? "" };
      const log = (await view.check({ ...check, tree: red.tree }))?.log ?? "";
      const issue = { branch: check.branch, red, log, labels, issue_type, assignee };
      return { ...answer, issue_id: await fileIssue(context, call, issue) };
    },
  };
}
