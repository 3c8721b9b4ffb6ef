import { createHash } from "node:crypto";
import type { Rejection } from "../../model/feedback-prompt.js";
import { type IssueTexts, issueTexts, newsPrompt } from "../../model/news.js";
import type { ActiveRun } from "../../runs/active-run.js";

/** Notices what people say about a task while its agent works: comments, edits of the issue, and instructions. */
export class TaskWatch {
  private constructor(
    private readonly run: ActiveRun,
    private known: IssueTexts,
  ) {}

  /** Call it before the agent's briefing is read, so that nothing falls between the two. */
  static async start(run: ActiveRun): Promise<TaskWatch> {
    return new TaskWatch(run, await readTexts(run));
  }

  /** A hash of the task as it was last read. */
  get hash(): string {
    const { work, instructions } = this.run;
    const causes = work.dispatch?.causes.map(({ notification_id }) => notification_id);
    const task = [this.known.fields, this.known.comments.at(-1), causes, instructions.passedOn];
    return createHash("sha256").update(JSON.stringify(task)).digest("hex");
  }

  /** Returns what is new since the last call, for the agent. */
  async takeNews(): Promise<Rejection | undefined> {
    const [before, now] = [this.known, await readTexts(this.run)];
    this.known = now;
    const prompt = newsPrompt(before, now, this.run.instructions.takeNew());
    return prompt ? { kind: "news", prompt } : undefined;
  }
}

async function readTexts({ client, work, context: { repository } }: ActiveRun): Promise<IssueTexts> {
  const found = work.issue && (await client.call("TrackerService/GetIssue", { ...repository, id: work.issue.id }));
  return issueTexts(found?.issue, found?.comments ?? []);
}
