import { createHash } from "node:crypto";
import type { ActiveRun } from "../../runs/active-run.js";

/** Returns a hash of what the agent is asked to do. It changes with an edit of the issue, a comment, or a new request on the thread. */
export async function hashTask({ client, work, context: { repository } }: ActiveRun): Promise<string> {
  const found = work.issue && (await client.call("TrackerService/GetIssue", { ...repository, id: work.issue.id }));
  const { title, description, design, acceptance_criteria, notes } = found?.issue ?? {};
  const causes = work.dispatch?.causes.map(({ notification_id }) => notification_id);
  const task = [title, description, design, acceptance_criteria, notes, found?.comments.at(-1), causes];
  return createHash("sha256").update(JSON.stringify(task)).digest("hex");
}
