import { quote, Refusal } from "../../../../libs/contracts/refusal.js";
import { contains, type Remote } from "../../git/remote.js";
import { branchFor, safeName, variantsOf } from "../../model/names.js";
import type { Run } from "../../model/run.js";
import type { ActiveRun } from "../../runs/active-run.js";
import type { LandMode } from "../../runs/context.js";
import type { ForgeThread } from "../../runs/forge-thread.js";
import { type BaseMerge, baseOfMerge } from "./repairs.js";

/** The branch to push to, and the commit to rebase the change onto. */
export interface Target {
  readonly branch: string;
  readonly base: string;
}

/** A commit that is ready to be pushed. */
export interface NewCommit {
  readonly commit: string;
  readonly parent: string;
  /** The ids of the contents that it adds to Git LFS. */
  readonly largeFiles: readonly string[];
}

/** A commit that has been pushed. */
export interface Delivery {
  readonly commit: string;
  readonly branch: string;
  readonly isOnBase: boolean;
}

/** Chooses the branch for a run's change, and pushes the change there. */
export class Destination {
  readonly land: LandMode;
  private readonly remote: Remote;
  /** The branch that the job has delivered to already: its pull request's, or one that is being reworked. */
  readonly ownBranch: string | undefined;
  /** Set if the change has to merge the pull request with its base. The change is then made on that base. */
  merge: BaseMerge | undefined;

  /** @param interruptedRuns Earlier runs whose push may have succeeded, or may still be under way. */
  constructor(
    private readonly run: ActiveRun,
    thread: ForgeThread | undefined,
    private readonly interruptedRuns: readonly Run[],
  ) {
    const { job } = run.work;
    const pullBranch = thread?.pull_request?.head_branch ?? ((job.pull_request && job.branch) || undefined);
    this.land = thread || pullBranch ? "pull-request" : run.context.land;
    this.ownBranch = pullBranch ?? ((this.land === "branch" && job.branch) || undefined);
    this.remote = this.land === "branch" ? run.context.upstream.local : run.context.upstream.remote;
  }

  /** The branch that the change is to end up on. */
  get baseBranch(): string {
    const { upstream } = this.run.context;
    return this.land === "merge" ? upstream.mergeBranch : upstream.baseBranch;
  }

  /** Returns the commit at the tip of `baseBranch`. */
  fetchTip(): Promise<string> {
    const { context, signal } = this.run;
    return this.land === "merge" ? context.upstream.fetchMergeBase(signal) : context.upstream.fetchBase(signal);
  }

  async findTarget(): Promise<Target> {
    const { remote, ownBranch, run } = this;
    const { upstream } = this.run.context;
    if (ownBranch) {
      const base = await remote.fetchBranch(ownBranch, run.signal);
      if (base) return { branch: ownBranch, base: this.merge ? await baseOfMerge(run, this.merge, base) : base };
      const message =
        this.land === "branch"
          ? `The branch ${quote(ownBranch)} is gone: close the issue and reopen it, to start again.`
          : `The pull request's branch ${quote(ownBranch)} is gone from ${upstream.name}.`;
      throw new Refusal("not_found", message);
    }
    const base = await this.fetchTip();
    if (this.land === "merge") return { branch: this.baseBranch, base };
    // An existing branch is never overwritten: it is an earlier try that was declined, or somebody else's.
    const names = variantsOf(branchFor(safeName(run.work.job.id)));
    for (;;) {
      const branch = names.next().value;
      if (!(await remote.fetchBranch(branch, run.signal))) return { branch, base };
    }
  }

  /** Looks for a commit that an earlier run pushed. Call it after `findTarget`, or a push in between is missed. */
  async findDelivered({ base }: Target): Promise<Delivery | undefined> {
    const { job, dispatch } = this.run.work;
    if (!dispatch && !this.ownBranch) {
      for (const { commit, branch } of job.commits)
        if (await contains(this.run.context.checkout, base, commit)) return { commit, branch, isOnBase: true };
    }
    if (this.land === "merge") return undefined;
    for (const { commit, branch } of this.interruptedRuns)
      if (await this.remote.branchContains(branch, commit, this.run.signal)) return { commit, branch, isOnBase: false };
    return undefined;
  }

  /** Pushes the commit. Returns undefined if somebody else has pushed to the branch first. */
  async deliver({ commit, parent, largeFiles }: NewCommit, { branch }: Target): Promise<Delivery | undefined> {
    const { run } = this;
    await this.remote.pushLargeFiles(largeFiles, run.signal);
    const beforePush = (): Promise<void> => run.recordCommit(commit, branch);
    if (!(await this.remote.push({ commit, parent, branch, beforePush }, run.signal))) return undefined;
    if (this.land !== "branch") await this.run.context.upstream.updateTrackingBranch(branch, commit);
    return { commit, branch, isOnBase: this.land === "merge" };
  }
}
