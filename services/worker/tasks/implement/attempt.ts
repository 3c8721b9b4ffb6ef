import { treeOf } from "../../git/commits.js";
import type { LockedWorktree } from "../../git/worktrees.js";
import type { Answer } from "../../model/answer.js";
import { paragraphs } from "../../model/block.js";
import { feedbackPrompt, type Rejection, rejectionText } from "../../model/feedback-prompt.js";
import { resumesConversation } from "../../model/history.js";
import { failedOn, resultAfterRejection } from "../../model/rejection.js";
import { failed, needsPerson, type RunResult } from "../../model/run-result.js";
import { systemPrompt } from "../../model/system-prompt.js";
import { taskPrompt } from "../../model/task-prompt.js";
import type { ActiveRun } from "../../runs/active-run.js";
import { postReply, readTexts } from "../../runs/forge-thread.js";
import { findQueues } from "../../runs/queue-client.js";
import { BaseJudge } from "./base-judge.js";
import { Change, type ChangeOptions } from "./change.js";
import { Checks } from "./checks.js";
import { type CommandFailure, Commands } from "./commands.js";
import { Conversation } from "./conversation.js";
import { FinishedWork } from "./finished-work.js";
import { Landing, type LandingParts } from "./landing.js";
import type { Repairs } from "./repairs.js";
import type { TaskWatch } from "./task-watch.js";

export interface AttemptOptions
  extends ChangeOptions,
    Pick<LandingParts, "thread" | "destination" | "finishIfDelivered"> {
  readonly untrusted: boolean;
  readonly repairs: Repairs;
}

/** The size limit of the briefing, in tokens. It is high so that the issue is not truncated. */
const PRIME_BUDGET = 20_000;

/** One attempt at a job in a worktree. The agent gets turns until its change lands or the attempt fails. */
export class Attempt {
  readonly #commands: Commands;
  readonly #change: Change;
  readonly #rejections: Rejection[] = [];
  readonly #finished: FinishedWork;
  readonly #parts: LandingParts;
  #conversation: Conversation | undefined;

  constructor(
    private readonly run: ActiveRun,
    private readonly locked: LockedWorktree,
    private readonly task: TaskWatch,
    private readonly options: AttemptOptions,
  ) {
    const { worktree } = locked;
    this.#commands = new Commands(run, locked);
    const checks = new Checks(run, worktree, this.#commands);
    const change = new Change(run, worktree, checks, options);
    const finished = new FinishedWork(run, worktree, change, task);
    const judge = new BaseJudge(run, checks, options.destination);
    [this.#change, this.#finished] = [change, finished];
    this.#parts = { ...options, run, worktree, task, checks, change, finished, judge };
  }

  async execute(base: string): Promise<RunResult> {
    const change = this.#change;
    if (this.locked.isNew) change.tree = await treeOf(this.locked.worktree.repository, base);
    else await change.collect();
    if (!change.isBlocked) await change.moveOnto(base);
    // Somebody may have repaired the branch while no run was waiting for that. This job may even be that repair.
    if (this.#parts.checks.exists) await this.#findQueue();
    await this.#parts.judge.lookForRepair(base);
    let result = this.#finished.resume() ? undefined : await this.#takeTurn();
    while (!result) {
      const next = (await this.task.takeNews()) ?? (await change.checkFolder()) ?? (await this.#land());
      if (!("kind" in next)) return next;
      result = resultAfterRejection(next, this.#rejections) ?? (await this.#sendFeedback(next));
    }
    const { attempt, max_attempts } = this.run.work.run;
    if (result.stuck_on === "review" && (result.outcome === "needs_person" || attempt >= max_attempts))
      this.#finished.keep({ isBlocked: true });
    return result;
  }

  /** Starts the conversation or, with a `rejection`, continues it. */
  async #takeTurn(rejection?: Rejection): Promise<RunResult | undefined> {
    const change = this.#change;
    await this.run.takePlace();
    const hasEarlierWork = change.isBlocked || !(await change.isEmpty());
    if (hasEarlierWork && !change.isBlocked) await this.locked.worktree.squash(change.tree);
    const broken = change.isBlocked ? undefined : await this.#commands.setUp(change.tree);
    // Earlier work may be what breaks `setup`, and the agent must get its chance to fix that.
    const ended = broken && !hasEarlierWork && (await this.#afterFailedSetup(broken));
    if (ended) return ended;
    this.#conversation ??= await this.#newConversation(hasEarlierWork);
    const [conversation, feedback] = [this.#conversation, rejection && feedbackPrompt(rejection)];
    if (feedback) this.run.transcript.note(`The agent is told:\n${feedback}`);
    const answer = await this.run.diff.during(this.locked.worktree, () => conversation.send(feedback));
    if (rejection?.kind === "news") this.#conversation.addToTask(rejection.prompt);
    return this.#handleAnswer(answer);
  }

  /** A base that fails `setup` is red. Returns undefined if this job is its repair, so the agent starts all the same. */
  async #afterFailedSetup({ failure }: CommandFailure): Promise<RunResult | undefined> {
    const { checks, judge, worktree, destination } = this.#parts;
    const isJudged = checks.exists && checks.reportsTo && !destination.ownBranch;
    const verdict = isJudged ? await judge.judge(worktree.base, performance.now()) : undefined;
    if (!verdict || verdict.state === "passed") return failed(`The setup failed: ${failure}.`);
    const startAgain: RunResult = {
      outcome: "released",
      summary: "The setup failed on a base that has since changed.",
    };
    if (verdict.state === "moved") return startAgain;
    if (!judge.holds(verdict)) return undefined;
    return (await judge.hold(worktree.base, verdict.issueId)) ?? startAgain;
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
      failedChecks: this.options.repairs.failedChecks,
      mergesBranch: this.options.repairs.merge?.baseBranch,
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
        failure: job.problem && !this.#finished.wasBlocked ? failure : undefined,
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
    this.#finished.summary = paragraphs(this.#finished.summary, text);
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
    // The agent may be right that its change is innocent. If so, the next landing holds the change.
    const { judge, worktree, destination } = this.#parts;
    if (
      rejection.kind === "check" &&
      !destination.ownBranch &&
      judge.holds(await judge.judgeAfterFailure(worktree.base))
    )
      return undefined;
    return failedOn(rejection, "The agent was told, and changed nothing.");
  }

  async #land(): Promise<RunResult | Rejection> {
    if (!this.#parts.checks.reportsTo) await this.#findQueue();
    return new Landing(this.#parts).execute();
  }

  /** Finds out whether the server has a merge queue, and whether that knows the base branch to be red. */
  async #findQueue(): Promise<void> {
    const { destination, checks, judge } = this.#parts;
    const isOfUse = destination.land === "merge" || (checks.exists && !destination.ownBranch);
    const queues = isOfUse ? await findQueues(this.run) : undefined;
    checks.reportsTo = queues && destination.baseBranch;
    if (checks.exists) judge.redCommit = queues?.find(({ branch }) => branch === destination.baseBranch)?.red?.commit;
  }
}
