import { setTimeout as sleep } from "node:timers/promises";
import { type BaseState, HELD_STEP } from "../../../../libs/domain/runs/merge-queue.js";
import { treeOf } from "../../git/commits.js";
import { heldByBase } from "../../model/queue-results.js";
import type { RunResult } from "../../model/run-result.js";
import type { ActiveRun } from "../../runs/active-run.js";
import type { Checks } from "./checks.js";
import type { Destination } from "./destination.js";

/** `moved` is a commit that fails and is no longer the tip, which says nothing about the branch. */
export type BaseVerdict = Readonly<{ state: "passed" | "failed" | "moved"; issueId: string }>;

const MIN_POLL_MS = 1_000;

/** Finds out whether the branch passes the check without the change. Runs that ask at once share one check. */
export class BaseJudge {
  /** The last tip that is known to fail. */
  redCommit: string | undefined;
  /** When a change of this attempt first failed the check. */
  #firstFailureAt: number | undefined;

  constructor(
    private readonly run: ActiveRun,
    private readonly checks: Checks,
    private readonly destination: Destination,
  ) {}

  /**
   * After a first failure, any recent pass of the base will do. A second one may mean that something outside the code
   * has broken, so only a pass since the first counts.
   */
  judgeAfterFailure(commit: string): Promise<BaseVerdict> {
    const passedSince = this.#firstFailureAt;
    this.#firstFailureAt ??= performance.now();
    return this.judge(commit, passedSince);
  }

  /** @param passedSince By `performance.now()`. A pass from before this time does not count. */
  async judge(commit: string, passedSince?: number): Promise<BaseVerdict> {
    const { run, checks } = this;
    const { checkout, settings } = run.context;
    const tree = await treeOf(checkout, commit);
    const { reportsTo: branch, command } = checks;
    if (branch === undefined)
      return { state: (await checks.checkBase(commit, tree)).failure ? "failed" : "passed", issueId: "" };
    const { label, type: issue_type, assignee } = settings.filter ?? {};
    const forIssue = { labels: label ? [label] : [], issue_type, assignee };
    for (;;) {
      const is_tip = commit === (await this.destination.fetchTip());
      const max_pass_age_ms = passedSince === undefined ? 0 : Math.ceil(performance.now() - passedSince);
      const question = { ...run.underLease, ...forIssue, branch, commit, tree, command, is_tip, max_pass_age_ms };
      const answer = await run.client.call("MergeQueueService/JudgeBase", question);
      const state = answer.state as BaseState;
      if (is_tip) this.redCommit = state === "passed" ? undefined : commit;
      if (state === "passed") return { state, issueId: "" };
      if (state === "failed") return { state: is_tip ? state : "moved", issueId: answer.issue_id };
      if (state === "unknown") await checks.checkBase(commit, tree);
      else await sleep(MIN_POLL_MS, undefined, { signal: run.signal });
    }
  }

  /** Judges a newer tip of a branch that was red, since no change's own check shows that the branch is repaired. */
  async lookForRepair(tip: string): Promise<void> {
    if (this.redCommit && this.redCommit !== tip) await this.judge(tip);
  }

  /** Whether this run has to wait. The job that was filed to repair the branch never does. */
  holds({ state, issueId }: BaseVerdict): boolean {
    return state === "failed" && issueId !== this.run.work.issue?.id;
  }

  /**
   * Waits until the branch has moved on from `commit` or passes after all, a person steers, or `isWanted` says no.
   * Returns the run's result instead if it cannot wait.
   */
  async hold(commit: string, issueId: string, isWanted?: () => Promise<boolean>): Promise<RunResult | undefined> {
    const { run, checks, destination } = this;
    const held = heldByBase({ branch: destination.baseBranch, commit, issueId, hasQueue: !!checks.reportsTo });
    if (!checks.reportsTo || !run.context.waitsForBase) return held;
    run.print(held.summary);
    const signal = AbortSignal.any([run.signal, run.instructions.signal]);
    for (;;) {
      await run.giveUpPlace(HELD_STEP);
      await sleep(Math.max(run.context.settings.back_off, MIN_POLL_MS), undefined, { signal }).catch(() => {});
      run.signal.throwIfAborted();
      if (run.instructions.hasNew || (await isWanted?.()) === false) return undefined;
      const tip = await this.destination.fetchTip();
      const { state } = await this.judge(tip);
      if (tip !== commit || state !== "failed") return undefined;
    }
  }
}
