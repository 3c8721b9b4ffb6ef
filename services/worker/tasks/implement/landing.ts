import { type ReviewOutcome, trailersOf } from "../../../../libs/checkout/review/outcome.js";
import { findLandedMeanwhile } from "../../git/candidates.js";
import { approvalRequest } from "../../model/approval-request.js";
import { paragraphs } from "../../model/block.js";
import type { Rejection } from "../../model/feedback-prompt.js";
import { BLOCKED, reasonToLeave } from "../../model/queue-results.js";
import { failed, needsPerson, type RunResult } from "../../model/run-result.js";
import { verdictLine, verdictMarkdown } from "../../model/verdict-text.js";
import type { ForgeThread } from "../../runs/forge-thread.js";
import type { BaseJudge } from "./base-judge.js";
import type { Unapproved } from "./change.js";
import type { Delivery, Target } from "./destination.js";
import type { FinishedWork } from "./finished-work.js";
import { publish } from "./publish.js";
import { QueueEntry, type QueueEntryParts } from "./queue-entry.js";
import type { TaskWatch } from "./task-watch.js";

export interface LandingParts extends QueueEntryParts {
  readonly task: TaskWatch;
  readonly finished: FinishedWork;
  readonly judge: BaseJudge;
  readonly thread: ForgeThread | undefined;
  /** Returns the run's result if an earlier run has already delivered the work. */
  finishIfDelivered(target: Target): Promise<RunResult | undefined>;
}

/** How a landing ends: with the run's result, or with something that the agent has to hear. */
type End = RunResult | Rejection;

/** Takes the work of the agent's last turn through the check, the gates and the merge queue, and pushes it. */
export class Landing {
  /** The commit that the agent saw its work on. */
  readonly #agentBase: string;
  #entry: QueueEntry | undefined;
  /** How far the change has got on its present base. */
  #progress: { base: string; outcome?: ReviewOutcome } | undefined;
  /** Set once the queue has asked for a check before the change joins. */
  #mustCheckFirst = false;

  constructor(private readonly parts: LandingParts) {
    this.#agentBase = parts.worktree.base;
  }

  /** The tries need no limit, because each lost race means that another push won. */
  async execute(): Promise<End> {
    const { change, worktree, finished } = this.parts;
    if (await change.isEmpty()) return failed(paragraphs("The agent changed nothing.", finished.summary));
    let end: End | undefined;
    while (!end) end = await this.#try();
    if ("kind" in end || end.outcome === "failed") finished.forget();
    await this.#entry?.leave(reasonToLeave(end));
    if (!("kind" in end) || (end.kind !== "check" && end.kind !== "conflict")) return end;
    return { ...end, landed: await findLandedMeanwhile(worktree.repository, this.#agentBase, change.checked) };
  }

  /** Returns undefined if the change has to be looked at again, on what is then the tip. */
  async #try(): Promise<End | undefined> {
    const { run, change, checks, destination, task, finishIfDelivered } = this.parts;
    const target = await this.#findTarget();
    if (!target) return this.#afterInterruption();
    const stop = (await finishIfDelivered(target)) ?? (await change.moveOnto(target.base));
    if (stop) return stop;
    if (this.#progress?.base !== target.base) {
      if (await change.isEmpty())
        return failed("Nothing is left of the change: the commits that have landed since do the same.");
      const problem = await change.inspect();
      if (problem) return problem;
      this.#progress = { base: target.base };
    }

    const isToJoin = !this.#entry && destination.land === "merge" && checks.reportsTo && !change.unapproved;
    if (!this.#progress.outcome) {
      // A review takes long and often fails, so it must come before the queue, and a check must come before it.
      const maySkipCheck = isToJoin && !this.#mustCheckFirst && !checks.known(change.checked);
      if (maySkipCheck && !(await change.hasGates()) && (await this.#join(false))) return undefined;
      const rejection = await change.check();
      if (rejection) return rejection.kind === "check" ? this.#blame(rejection, target) : rejection;
      const outcome = await change.review();
      if ("kind" in outcome) return outcome;
      this.#progress.outcome = outcome;
    }
    if (change.unapproved) return (await task.takeNews()) ?? this.#askForApproval(change.unapproved);
    if (isToJoin && (await this.#join(true))) return undefined;

    // The server accepts no steer from this step on, so none can arrive after the look for news.
    await run.startStep("land");
    return (await task.takeNews()) ?? this.#push(target, this.#progress.outcome);
  }

  async #findTarget(): Promise<Target | undefined> {
    const { destination, judge } = this.parts;
    if (!this.#entry) {
      const target = await destination.findTarget();
      await judge.lookForRepair(target.base);
      return target;
    }
    const base = await this.#entry.waitForTurn();
    return base === undefined ? undefined : { branch: destination.baseBranch, base };
  }

  async #join(checked: boolean): Promise<boolean> {
    this.parts.finished.keep();
    this.#entry = await QueueEntry.join(this.parts, checked);
    return this.#entry !== undefined;
  }

  /** The wait in the queue has ended early, because of a steer or because the queue has dropped the change. */
  async #afterInterruption(): Promise<End | undefined> {
    const left = this.#entry?.left;
    if (!left) return this.parts.task.takeNews();
    this.#entry = undefined;
    if (left.departure?.reason === "blocked") return BLOCKED;
    this.#mustCheckFirst = true;
    return undefined;
  }

  /** Returns the rejection if the change is to blame for a failed check. If its base is, the change waits. */
  async #blame(rejection: Rejection, { base }: Target): Promise<End | undefined> {
    const { checks, destination, judge, finished, task } = this.parts;
    // A job's own branch is the job's to repair.
    if (destination.ownBranch) return rejection;
    const verdict = await judge.judgeAfterFailure(base);
    if (verdict.state === "moved") return undefined;
    if (!judge.holds(verdict)) return rejection;
    finished.keep();
    const held = await judge.hold(base, verdict.issueId, async () => (await this.#entry?.refresh()) ?? true);
    if (held) return held;
    checks.forgetFailures();
    return task.takeNews();
  }

  async #push(target: Target, outcome: ReviewOutcome): Promise<RunResult | undefined> {
    const { run, change, destination, finished, thread } = this.parts;
    if (this.#entry && !(await this.#entry.beginLanding())) return undefined;
    const delivery = await this.#deliver(trailersOf(outcome.gates), target);
    if (!delivery) return void run.print(`${target.branch} has new commits, so the change is rebased`);
    const entry = this.#entry;
    this.#entry = undefined;
    // The change has landed whatever happens here, and the queue drops it when its run ends.
    await entry?.leave({ reason: "landed", commit: delivery.commit }).catch((error: Error) => run.print(error.message));
    const leftOut = change.leftOut.length > 0 && `Left out, because git ignores them: ${change.leftOut.join(", ")}`;
    const text = paragraphs(finished.summary, leftOut);
    const told = { text, verdict: verdictLine(outcome), review: verdictMarkdown(outcome) };
    return publish(run, thread, { ...delivery, land: destination.land, ...told });
  }

  async #deliver(verdicts: readonly string[], target: Target): Promise<Delivery | undefined> {
    const { run, change, destination, finished } = this.parts;
    try {
      return await destination.deliver(await change.commit(verdicts), target);
    } catch (error) {
      if (!run.signal.aborted) finished.keep();
      throw error;
    }
  }

  async #askForApproval({ digest, edits }: Unapproved): Promise<RunResult> {
    const { run, finished } = this.parts;
    finished.keep({ approval: digest });
    run.addToReport({ awaits_approval: digest });
    const shown = edits && { paths: edits.paths, diff: await edits.readDiff() };
    const request = approvalRequest({ runId: run.work.run.id, edits: shown, summary: finished.summary });
    return { ...needsPerson(request), stuck_on: "approval" };
  }
}
