import { trailersOf } from "../../../../libs/checkout/review/outcome.js";
import { treeOf } from "../../git/commits.js";
import type { ProtectedEdits } from "../../git/protected-edits.js";
import type { LockedWorktree } from "../../git/worktrees.js";
import type { Answer } from "../../model/answer.js";
import { approvalRequest } from "../../model/approval-request.js";
import { paragraphs } from "../../model/block.js";
import { feedbackPrompt, type Rejection, rejectionText } from "../../model/feedback-prompt.js";
import { resultAfterRejection } from "../../model/rejection.js";
import { failed, needsPerson, type RunResult } from "../../model/run-result.js";
import { systemPrompt } from "../../model/system-prompt.js";
import { taskPrompt } from "../../model/task-prompt.js";
import { verdictLine, verdictMarkdown } from "../../model/verdict-text.js";
import type { ActiveRun } from "../../runs/active-run.js";
import { type ForgeThread, postReply, readTexts } from "../../runs/forge-thread.js";
import { Change, type ChangeOptions } from "./change.js";
import { Commands } from "./commands.js";
import { Conversation } from "./conversation.js";
import type { Delivery, Destination, Target } from "./destination.js";
import { hashTask } from "./hash-task.js";
import { publish } from "./publish.js";

export interface AttemptOptions extends ChangeOptions {
  readonly thread: ForgeThread | undefined;
  readonly destination: Destination;
  readonly untrusted: boolean;
  /** True if the job's last run was ended by an outage or a rate limit. */
  readonly wasInterrupted: boolean;
  /** Returns the run's result if an earlier run has already delivered the work. */
  finishIfDelivered(target: Target): Promise<RunResult | undefined>;
}

/** The size limit of the briefing, in tokens. It is high so that the issue is not truncated. */
const PRIME_BUDGET = 20_000;

/** One attempt at a job in a worktree. The agent gets turns until its change lands or the attempt fails. */
export class Attempt {
  readonly #commands: Commands;
  readonly #change: Change;
  readonly #rejections: Rejection[] = [];
  /** The agent's answers so far, joined. */
  #summary = "";
  #conversation: Conversation | undefined;

  constructor(
    private readonly run: ActiveRun,
    private readonly locked: LockedWorktree,
    private readonly options: AttemptOptions,
  ) {
    this.#commands = new Commands(run, locked);
    this.#change = new Change(run, locked.worktree, this.#commands, options);
  }

  async execute(base: string): Promise<RunResult> {
    const change = this.#change;
    if (this.locked.isNew) change.tree = await treeOf(this.locked.worktree.repository, base);
    else await change.collect();
    if (!change.isBlocked) await change.moveOnto(base);
    let result = (await this.#resumeFinishedWork()) ? undefined : await this.#takeTurn();
    while (!result) {
      const next = (await change.checkFolder()) ?? (await this.#land());
      if (!("kind" in next)) return next;
      result = resultAfterRejection(next, this.#rejections) ?? (await this.#sendFeedback(next));
    }
    return result;
  }

  /** Work that only failed to land, or has been approved, needs no other turn of the agent, unless its task has changed since. */
  async #resumeFinishedWork(): Promise<boolean> {
    const { worktree } = this.locked;
    const { finished } = worktree.state;
    if (!finished) return false;
    worktree.saveState({ finished: undefined });
    this.#change.intent = finished.intent;
    if (finished.approval && finished.approval !== this.run.work.job.approved) return false;
    if (finished.taskHash !== (await hashTask(this.run))) return false;
    this.#summary = finished.summary;
    this.run.print("The work is finished, and only has to land");
    return true;
  }

  /** Starts the conversation or, with `feedback`, continues it. */
  async #takeTurn(feedback?: string): Promise<RunResult | undefined> {
    const change = this.#change;
    const hasEarlierWork = change.isBlocked || !(await change.isEmpty());
    if (hasEarlierWork && !change.isBlocked) await this.locked.worktree.squash(change.tree);
    const broken = change.isBlocked ? undefined : await this.#commands.setUp(change.tree);
    // Earlier work may be what breaks `setup`, and the agent must get its chance to fix that.
    if (broken && !hasEarlierWork) return failed(`The setup failed: ${broken.failure}.`);
    this.#conversation ??= await this.#newConversation(hasEarlierWork);
    return this.#handleAnswer(
      await (feedback ? this.#conversation.sendFeedback(feedback) : this.#conversation.start()),
    );
  }

  async #newConversation(hasEarlierWork: boolean): Promise<Conversation> {
    const { run, locked } = this;
    const { untrusted, destination } = this.options;
    const { issue, dispatch, job, failed_run } = run.work;
    const primed =
      issue &&
      (await run.client.call("TrackerService/Prime", {
        ...run.context.repository,
        id: issue.id,
        budget: PRIME_BUDGET,
      }));
    const thread = dispatch?.thread && {
      title: dispatch.thread.title,
      isPullRequest: dispatch.thread.is_pr,
      hasBranch: destination.ownBranch !== undefined,
      causes: dispatch.causes,
      texts: await readTexts(run),
    };
    return new Conversation(run, {
      access: locked.access,
      untrusted,
      resumes: Boolean(dispatch) || this.options.wasInterrupted,
      system: systemPrompt({
        on: thread ? "thread" : "issue",
        check: untrusted ? undefined : run.context.settings.check,
        untrusted,
        isSandboxed: run.sandboxes !== undefined,
        // Gemini CLI connects to no MCP server in a folder that it does not trust.
        hasTools: !(untrusted && run.context.runner.kind === "gemini"),
      }),
      task: taskPrompt({
        prime: primed?.text,
        thread: thread ?? undefined,
        failure: job.problem ? { problem: job.problem, log: failed_run?.log ?? "" } : undefined,
        hasEarlierWork,
        conflicts: locked.worktree.state.conflicts,
      }),
    });
  }

  /** Collects a turn's work. Returns the run's result if the agent asked a question or only replied. */
  async #handleAnswer({ text, intent, question, isReplyOnly }: Answer): Promise<RunResult | undefined> {
    const change = this.#change;
    // A later intent is ignored unless the first was refused, because agents tend to describe only their last fix.
    if (intent && ["intent", undefined].includes(this.#rejections.at(-1)?.kind)) change.intent = intent;
    this.#summary = paragraphs(this.#summary, text);
    await change.collect();
    if (question) return needsPerson(paragraphs(question, text));
    const isReply = isReplyOnly && text && this.options.thread;
    if (!isReply || !(await change.isEmpty())) return undefined;
    await postReply(this.run, "answer", text);
    return { outcome: "answered", summary: text };
  }

  async #sendFeedback(rejection: Rejection): Promise<RunResult | undefined> {
    const change = this.#change;
    const { tree, intent } = change;
    this.#rejections.push(rejection);
    if (rejection.kind !== "findings") this.run.print(rejectionText(rejection).split("\n", 1)[0] ?? "");
    const result = await this.#takeTurn(feedbackPrompt(rejection));
    if (result || tree !== change.tree || intent !== change.intent) return result;
    // These can be resolved without a change to the tree. If they are not, they come up again.
    if (
      ["folder", "protected"].includes(rejection.kind) ||
      (rejection.kind === "conflict" && !(await change.checkFolder()))
    )
      return undefined;
    return failed(`${rejectionText(rejection)}\nThe agent was told, and changed nothing.`);
  }

  /** Rebases, verifies and pushes. The retries need no limit, because each lost race means that another push won. */
  async #land(): Promise<RunResult | Rejection> {
    const { run } = this;
    const { destination, thread, finishIfDelivered } = this.options;
    const change = this.#change;
    if (await change.isEmpty()) return failed(paragraphs("The agent changed nothing.", this.#summary));
    for (;;) {
      const target = await destination.findTarget();
      const stop = (await finishIfDelivered(target)) ?? (await change.moveOnto(target.base));
      if (stop) return stop;
      if (await change.isEmpty())
        return failed("Nothing is left of the change: the commits that have landed since do the same.");
      const outcome = await change.verify();
      if ("kind" in outcome) return outcome;
      if (change.unapproved) return this.#askForApproval(change.unapproved);

      const delivery = await this.#deliver(trailersOf(outcome.gates), target);
      if (delivery) {
        const leftOut = change.leftOut.length > 0 && `Left out, because git ignores them: ${change.leftOut.join(", ")}`;
        const told = {
          text: paragraphs(this.#summary, leftOut),
          verdict: verdictLine(outcome),
          review: verdictMarkdown(outcome),
        };
        return publish(run, thread, { ...delivery, land: destination.land, ...told });
      }
      run.print(`${target.branch} has new commits, so the change is rebased`);
    }
  }

  async #deliver(verdicts: readonly string[], target: Target): Promise<Delivery | undefined> {
    try {
      return await this.options.destination.deliver(await this.#change.commit(verdicts), target);
    } catch (error) {
      if (!this.run.signal.aborted) await this.#keepFinishedWork();
      throw error;
    }
  }

  async #askForApproval({ paths, digest, readDiff }: ProtectedEdits): Promise<RunResult> {
    await this.#keepFinishedWork(digest);
    this.run.addToReport({ awaits_approval: digest });
    const { job } = this.run.work;
    return needsPerson(approvalRequest({ id: job.id, paths, diff: await readDiff(), summary: this.#summary }));
  }

  async #keepFinishedWork(approval?: string): Promise<void> {
    const finished = {
      intent: this.#change.intent,
      summary: this.#summary,
      taskHash: await hashTask(this.run),
      approval,
    };
    this.locked.worktree.saveState({ finished });
  }
}
