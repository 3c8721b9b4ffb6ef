import { trailersOf } from "../../../libs/checkout/review/outcome.js";
import type { Answer } from "../agent/answer.js";
import { Conversation } from "../agent/conversation.js";
import type { WorkerContext } from "../context.js";
import type { HeldWorktree } from "../git/worktrees.js";
import { paragraphs } from "../prompts/block.js";
import { feedbackPrompt, type Setback, setbackText } from "../prompts/feedback.js";
import { systemPrompt } from "../prompts/system.js";
import { taskPrompt } from "../prompts/task.js";
import { verdictLine, verdictMarkdown } from "../reviewing/verdict-text.js";
import type { ActiveRun } from "../runs/active-run.js";
import { type Ending, failed, needsPerson } from "../runs/ending.js";
import { type ForgeThread, readTexts, reply } from "../runs/forge-thread.js";
import { announce } from "./announce.js";
import { Change, type ChangeOptions } from "./change.js";
import { Commands } from "./commands.js";
import type { Destination, Target } from "./destination.js";
import { givesUp } from "./setbacks.js";

export interface Assignment extends ChangeOptions {
  readonly thread: ForgeThread | undefined;
  readonly destination: Destination;
  readonly untrusted: boolean;
  /** The job's last run was ended by an outage. */
  readonly wasInterrupted: boolean;
  /** Ends the run if an earlier one has delivered the work. */
  recognise(target: Target): Promise<Ending | undefined>;
}

/** In tokens. An issue is to arrive whole. */
const PRIME_BUDGET = 20_000;

/** One go at a piece of work in a worktree: the agent's turns, until the change lands or cannot. */
export class Attempt {
  readonly #commands: Commands;
  readonly #change: Change;
  readonly #setbacks: Setback[] = [];
  /** What the agent said of its work. */
  #account = "";

  constructor(
    private readonly context: WorkerContext,
    private readonly run: ActiveRun,
    private readonly held: HeldWorktree,
    private readonly assignment: Assignment,
  ) {
    this.#commands = new Commands(context, run, held, assignment.untrusted);
    this.#change = new Change(context, run, held.worktree, this.#commands, assignment);
  }

  async make(base: string): Promise<Ending> {
    const change = this.#change;
    await change.collect();
    await change.moveOnto(base);
    const hasEarlierWork = !(await change.isEmpty());
    // Earlier work may be what breaks `setup`, and the agent must get its chance to mend that.
    const broken = !hasEarlierWork && !this.held.worktree.notes.isSetUp && (await this.#commands.setUp(change.tree));
    if (broken) return failed(`The setup failed: ${broken.failure}.`);

    const conversation = await this.#brief(hasEarlierWork);
    let ending = await this.#hear(await conversation.begin());
    while (!ending) {
      const next = (await change.settleConflicts()) ?? (await this.#land());
      if (!("kind" in next)) return next;
      ending = givesUp(next, this.#setbacks) ?? (await this.#sendBack(conversation, next));
    }
    return ending;
  }

  async #brief(hasEarlierWork: boolean): Promise<Conversation> {
    const { context, run, held } = this;
    const { untrusted, destination } = this.assignment;
    const { issue, dispatch, job, failed_run } = run.work;
    const primed =
      issue &&
      (await run.client.call("TrackerService/Prime", { ...context.repository, id: issue.id, budget: PRIME_BUDGET }));
    const thread = dispatch?.thread && {
      title: dispatch.thread.title,
      isPullRequest: dispatch.thread.is_pr,
      hasBranch: destination.ownBranch !== undefined,
      causes: dispatch.causes,
      texts: await readTexts(context, run),
    };
    return new Conversation(context, run, {
      cwd: held.worktree.path,
      home: held.home,
      untrusted,
      resumes: Boolean(dispatch) || this.assignment.wasInterrupted,
      system: systemPrompt({
        on: thread ? "thread" : "issue",
        check: untrusted ? undefined : context.settings.check,
        untrusted,
        // Gemini CLI connects to no MCP server in a folder that it does not trust.
        hasTools: !(untrusted && context.runner.kind === "gemini"),
      }),
      task: taskPrompt({
        prime: primed?.text,
        thread: thread ?? undefined,
        failure: job.problem ? { problem: job.problem, log: failed_run?.log ?? "" } : undefined,
        hasEarlierWork,
        conflicts: held.worktree.conflicts,
      }),
    });
  }

  /** Takes in a turn's work. Gives an ending if there is nothing to go on with. */
  async #hear({ text, intent, question, isReplyOnly }: Answer): Promise<Ending | undefined> {
    const { context, run } = this;
    const change = this.#change;
    // After a fix, agents tend to describe the fix, where the whole change is wanted.
    if (intent && ["intent", undefined].includes(this.#setbacks.at(-1)?.kind)) change.intent = intent;
    this.#account = paragraphs(this.#account, text);
    await change.collect();
    if (question) return needsPerson(paragraphs(question, text));
    if (!(await change.isEmpty())) return undefined;
    if (!isReplyOnly || !text || !this.assignment.thread) return failed(paragraphs("The agent changed nothing.", text));
    await reply(context, run, "answer", text);
    return { outcome: "answered", summary: text };
  }

  async #sendBack(conversation: Conversation, setback: Setback): Promise<Ending | undefined> {
    const change = this.#change;
    const { tree, intent } = change;
    this.#setbacks.push(setback);
    if (setback.kind !== "findings") this.run.say(setbackText(setback).split("\n", 1)[0] ?? "");
    const ending = await this.#hear(await conversation.tell(feedbackPrompt(setback)));
    if (ending || tree !== change.tree || intent !== change.intent) return ending;
    if (setback.kind === "conflict" && !(await change.settleConflicts())) return undefined;
    return failed(`${setbackText(setback)}\nThe agent was told, and changed nothing.`);
  }

  /** Starts over for as long as others get there first, since one of the workers gets on each time. */
  async #land(): Promise<Ending | Setback> {
    const { context, run, held } = this;
    const { destination, thread, recognise } = this.assignment;
    const change = this.#change;
    for (;;) {
      const target = await destination.aim();
      const stop = (await recognise(target)) ?? (await change.moveOnto(target.base));
      if (stop) return stop;
      if (await change.isEmpty())
        return failed("Nothing is left of the change: what has landed meanwhile does the same.");
      const vetted = await change.vet();
      if (vetted.kind !== "passed") return vetted;

      const { outcome } = vetted;
      const commit = await change.commit(trailersOf(outcome.gates));
      const delivery = await destination.deliver(commit, held.worktree.base, target);
      if (delivery) {
        const told = { text: this.#account, verdict: verdictLine(outcome), review: verdictMarkdown(outcome) };
        return announce(context, run, thread, { ...delivery, land: destination.land, ...told });
      }
      run.say(`${target.branch} has moved on`);
    }
  }
}
