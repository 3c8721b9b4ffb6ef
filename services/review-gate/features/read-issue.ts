import { TrackerServiceDefinition } from "../../../libs/contracts/index.js";
import type { Bus } from "../../../libs/server/bus/bus.js";
import type { Call } from "../../../libs/server/bus/call.js";
import { type IssueTask, issueTask } from "../model/issue-task.js";
import { readSubmission, type Submission, type SubmissionRequest, withTask } from "../model/submission.js";

/** Reads a request. For a gate with `acceptance`, it asks the tracker for the issue, so that no caller supplies its text. */
export async function readSubmissionWithIssue(bus: Bus, request: SubmissionRequest, call: Call): Promise<Submission> {
  const submission = readSubmission(request, call);
  const { gate, origin, files } = submission;
  if (!gate.acceptance || !origin.issue_id || files.length === 0) return submission;
  return withTask(submission, await readTask(bus, origin.issue_id, call));
}

async function readTask(bus: Bus, id: string, call: Call): Promise<IssueTask> {
  const tracker = bus.client("tracker-projection", TrackerServiceDefinition);
  const options = { context: call.context };
  const { issue, ref, history, history_page_token } = await tracker.getIssue({ id }, options);
  if (!issue) throw new Error(`the tracker returned no issue for ${id}`);
  for (let page_token = history_page_token; page_token; ) {
    const page = await tracker.listHistory({ id, ref, page_token }, options);
    history.unshift(...page.history);
    page_token = page.next_page_token;
  }
  const comments = history.filter(({ kind, run_id }) => kind === "comment" && !run_id);
  return issueTask(
    issue,
    comments.map(({ text }) => text),
  );
}
