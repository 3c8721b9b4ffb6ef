import { setTimeout as sleep } from "node:timers/promises";
import { type BaseState, HELD_STEP } from "../../../../libs/domain/runs/merge-queue.js";
import { treeOf } from "../../git/commits.js";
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

  constructor(
    private readonly run: ActiveRun,
    private readonly checks: Checks,
    private readonly destination: Destination,
  ) {}

  async judge(commit: string): Promise<BaseVerdict> {
    const { run, checks } = this;
    const { checkout, settings } = run.context;
    const tree = await treeOf(checkout, commit);
    const { reportsTo: branch, command } = checks;
    if (branch === undefined)
      return { state: (await checks.checkBase(commit, tree)).failure ? "failed" : "passed", issueId: "" };
    const labels = settings.filter?.label ? [settings.filter.label] : [];
    for (;;) {
      const is_tip = commit === (await this.destination.fetchTip());
      const question = { ...run.underLease, branch, commit, tree, command, is_tip, labels };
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

  /** Waits until the branch has moved on from `commit` or passes after all, a person steers, or `isWanted` says no. */
  async waitForChange(commit: string, isWanted: () => Promise<boolean>): Promise<void> {
    const { run } = this;
    const signal = AbortSignal.any([run.signal, run.instructions.signal]);
    for (;;) {
      await run.giveUpPlace(HELD_STEP);
      await sleep(Math.max(run.context.settings.back_off, MIN_POLL_MS), undefined, { signal }).catch(() => {});
      run.signal.throwIfAborted();
      if (run.instructions.hasNew || !(await isWanted())) return;
      const tip = await this.destination.fetchTip();
      const { state } = await this.judge(tip);
      if (tip !== commit || state !== "failed") return;
    }
  }
}
