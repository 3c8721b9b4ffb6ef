import { trailersOf } from "../../../../libs/checkout/review/outcome.js";
import { treeOf } from "../../git/commits.js";
import type { LockedWorktree } from "../../git/worktrees.js";
import type { Answer } from "../../model/answer.js";
import { approvalRequest } from "../../model/approval-request.js";
import { paragraphs } from "../../model/block.js";
import { feedbackPrompt, type Rejection, rejectionText } from "../../model/feedback-prompt.js";
import { resumesConversation } from "../../model/history.js";
import { failedOn, resultAfterRejection } from "../../model/rejection.js";
import { failed, needsPerson, type RunResult } from "../../model/run-result.js";
import { systemPrompt } from "../../model/system-prompt.js";
import { taskPrompt } from "../../model/task-prompt.js";
import { verdictLine, verdictMarkdown } from "../../model/verdict-text.js";
import type { ActiveRun } from "../../runs/active-run.js";
import { type ForgeThread, postReply, readTexts } from "../../runs/forge-thread.js";
import { Change, type ChangeOptions, type Unapproved } from "./change.js";
import { Commands } from "./commands.js";
import { Conversation } from "./conversation.js";
import type { Delivery, Destination, Target } from "./destination.js";
import { publish } from "./publish.js";
import type { TaskWatch } from "./task-watch.js";

export interface AttemptOptions extends ChangeOptions {
  readonly thread: ForgeThread | undefined;
  readonly destination: Destination;
  readonly untrusted: boolean;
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
  /** The last run was stuck at a gate. A person may have waived its findings since, so they are not repeated. */
  #wasBlocked = false;

  constructor(
    private readonly run: ActiveRun,
    private readonly locked: LockedWorktree,
    private readonly task: TaskWatch,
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
    let result = this.#resumeFinishedWork() ? undefined : await this.#takeTurn();
    while (!result) {
      const next = (await this.task.takeNews()) ?? (await change.checkFolder()) ?? (await this.#land());
      if (!("kind" in next)) return next;
      result = resultAfterRejection(next, this.#rejections) ?? (await this.#sendFeedback(next));
    }
    const { attempt, max_attempts } = this.run.work.run;
    if (result.stuck_on === "review" && (result.outcome === "needs_person" || attempt >= max_attempts))
      this.#keepFinishedWork({ isBlocked: true });
    return result;
  }

  /** Finished work that only failed to land, or waited for a person, needs no other turn unless its task has changed since. */
  #resumeFinishedWork(): boolean {
    const { worktree } = this.locked;
    const { finished } = worktree.state;
    if (!finished) return false;
    worktree.saveState({ finished: undefined });
    this.#change.intent = finished.intent;
    this.#wasBlocked = finished.isBlocked ?? false;
    if (finished.approval && finished.approval !== this.run.work.job.approved) return false;
    if (finished.taskHash !== this.task.hash) return false;
    this.#summary = finished.summary;
    this.run.print("The work is finished, and only has to land");
    return true;
  }

  /** Starts the conversation or, with a `rejection`, continues it. */
  async #takeTurn(rejection?: Rejection): Promise<RunResult | undefined> {
    const change = this.#change;
    const hasEarlierWork = change.isBlocked || !(await change.isEmpty());
    if (hasEarlierWork && !change.isBlocked) await this.locked.worktree.squash(change.tree);
    const broken = change.isBlocked ? undefined : await this.#commands.setUp(change.tree);
    // Earlier work may be what breaks `setup`, and the agent must get its chance to fix that.
    if (broken && !hasEarlierWork) return failed(`The setup failed: ${broken.failure}.`);
    this.#conversation ??= await this.#newConversation(hasEarlierWork);
    const [conversation, feedback] = [this.#conversation, rejection && feedbackPrompt(rejection)];
    if (feedback) this.run.transcript.note(`The agent is told:\n${feedback}`);
    const answer = await this.run.diff.during(this.locked.worktree, () => conversation.send(feedback));
    if (rejection?.kind === "news") this.#conversation.addToTask(rejection.prompt);
    return this.#handleAnswer(answer);
  }

  async #newConversation(hasEarlierWork: boolean): Promise<Conversation> {
    const { run, locked } = this;
    const { untrusted, destination, earlier } = this.options;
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
    const failure = { problem: job.problem, log: failed_run?.log ?? "", outcome: failed_run?.outcome };
    return new Conversation(run, {
      access: locked.access,
      untrusted,
      resumes: resumesConversation(run.work, earlier),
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
        failure: job.problem && !this.#wasBlocked ? failure : undefined,
        instructions: job.instructions?.items ?? [],
        hasEarlierWork,
        conflicts: locked.worktree.state.conflicts,
      }),
    });
  }

  /** Collects a turn's work. Returns the run's result if the agent asked a question or only replied. */
  async #handleAnswer({ text, intent, question, isReplyOnly }: Answer): Promise<RunResult | undefined> {
    const change = this.#change;
    // A later intent is ignored unless the first was refused, because agents tend to describe only their last fix.
    if (intent && ["intent", "news", undefined].includes(this.#rejections.at(-1)?.kind)) change.intent = intent;
    this.#summary = paragraphs(this.#summary, text);
    await change.collect();
    if (this.run.instructions.hasNew) return undefined;
    if (question) return { ...needsPerson(paragraphs(question, text)), stuck_on: "question" };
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
    const result = await this.#takeTurn(rejection);
    if (result || this.run.instructions.hasNew || tree !== change.tree || intent !== change.intent) return result;
    // These can be resolved without a change to the tree. If they are not, they come up again.
    if (
      ["folder", "protected", "news"].includes(rejection.kind) ||
      (rejection.kind === "conflict" && !(await change.checkFolder()))
    )
      return undefined;
    return failedOn(rejection, "The agent was told, and changed nothing.");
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
      // The server accepts no steer from this step on, so none can arrive after the look for news.
      if (!change.unapproved) await run.startStep("land");
      const news = await this.task.takeNews();
      if (news) return news;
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
      if (!this.run.signal.aborted) this.#keepFinishedWork({});
      throw error;
    }
  }

  async #askForApproval({ digest, edits }: Unapproved): Promise<RunResult> {
    this.#keepFinishedWork({ approval: digest });
    this.run.addToReport({ awaits_approval: digest });
    const shown = edits && { paths: edits.paths, diff: await edits.readDiff() };
    const request = approvalRequest({ runId: this.run.work.run.id, edits: shown, summary: this.#summary });
    return { ...needsPerson(request), stuck_on: "approval" };
  }

  #keepFinishedWork(waitsFor: Readonly<{ approval?: string; isBlocked?: boolean }>): void {
    const finished = { intent: this.#change.intent, summary: this.#summary, taskHash: this.task.hash, ...waitsFor };
    this.locked.worktree.saveState({ finished });
  }
}
